#include "arrays/text_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/dtypes.hpp"
#include "io/lines.hpp"
#include "shared_options.hpp"

namespace transom::cli {
namespace {

char parse_delimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "blanks") return ' ';
  if (text.size() != 1 || static_cast<unsigned char>(text[0]) > '\x7f') {
    throw UsageError(fmt::format("--delimiter: '{}' is not one ASCII character, tab or blanks", text));
  }
  if (text.find_first_of("\"\r\n") != text.npos) {
    throw UsageError("--delimiter: a double quote or a line end cannot separate cells");
  }
  return text[0];
}

char parse_decimal(std::string_view text) {
  if (text != "." && text != ",") throw UsageError(fmt::format("--decimal: '{}' is neither . nor ,", text));
  return text[0];
}

io::Margins parse_labels(std::string_view text) {
  if (text != "none" && text != "top" && text != "left" && text != "both")
    throw UsageError(fmt::format("--labels: '{}' is not none, top, left or both", text));
  return {.top = text == "top" || text == "both", .left = text == "left" || text == "both"};
}

/// The name of the first that was given, or else empty.
std::string_view first_given(std::initializer_list<std::pair<std::string_view, bool>> options) {
  auto const* const found = std::ranges::find(options, true, &std::pair<std::string_view, bool>::second);
  return found == options.end() ? "" : found->first;
}

std::string_view option_of_tables(io::TextOptions const& options) {
  return first_given({{"--skip-columns", options.skip_columns.has_value()},
                      {"--labels", options.labels.has_value()},
                      {"--fill", options.fill.has_value()},
                      {"--quotes", options.quotes},
                      {"--row-names", options.row_names},
                      {"--trim", options.trim}});
}

DType parse_numeric_dtype(std::string_view text) {
  auto const dtype = parse_dtype(text);
  if (dtype && dtype->kind() != DType::Kind::opaque) return *dtype;
  throw UsageError(
      fmt::format("--dtype: '{}' is not bool, int8 to int64, uint8 to uint64, float16, bfloat16, "
                  "float32, float64, complex64, complex128, or a float8 or float4 such as float8_e4m3fn",
                  text));
}

}  // namespace

io::TextOptions options_of(TextArguments const& arguments) {
  io::TextOptions options{.missing = arguments.missing,
                          .skip_rows = arguments.skip_rows,
                          .skip_columns = arguments.skip_columns,
                          .comment = arguments.comment,
                          .fill = arguments.fill,
                          .quotes = arguments.quotes,
                          .row_names = arguments.row_names,
                          .trim = arguments.trim};
  for (std::string const& which : arguments.labels) {
    if (!io::contains(which, '=')) options.labels = parse_labels(which);
  }
  if (std::ranges::any_of(arguments.comment.value_or(""), io::is_line_break))
    throw UsageError("--comment: give the text that such a line begins with, such as '#'");
  if (auto const& mark = arguments.thousands) {
    if (mark->size() != 1 || !io::contains(",. '_", mark->front()) || mark == arguments.decimal)
      throw UsageError(fmt::format(
          "--thousands: '{}' is not a comma, a point, a space, ' or _, or is the decimal mark", *mark));
    options.thousands = mark->front();
  }
  if (arguments.dtype) options.dtype = parse_numeric_dtype(*arguments.dtype);
  if (arguments.delimiter) options.delimiter = parse_delimiter(*arguments.delimiter);
  if (arguments.decimal) options.decimal = parse_decimal(*arguments.decimal);
  return options;
}

std::map<std::string, io::Margins> labels_by_name(TextArguments const& arguments,
                                                  std::span<std::string const> names) {
  std::map<std::string, io::Margins> labels;
  for (std::string const& given : arguments.labels) {
    std::size_t const equals = given.find('=');
    if (equals == given.npos) continue;
    std::string const name = given.substr(0, equals);
    if (std::ranges::count(names, name) == 0)
      throw UsageError(fmt::format("--labels {}: there is no operand {}", given, name));
    labels[name] = parse_labels(given.substr(equals + 1));
  }
  return labels;
}

void check_delimiter_of_numbers(io::TextOptions const& options) {
  char const letter = options.delimiter.value_or(' ');
  if (io::is_digit(letter) || io::contains("+-.eE#", letter)) {
    throw UsageError(fmt::format("--delimiter: '{}' cannot separate numbers", letter));
  }
}

void refuse_options_of_text(io::TextOptions const& options, std::string_view reason) {
  std::string_view option = first_given({{"--delimiter", options.delimiter.has_value()},
                                         {"--decimal", options.decimal.has_value()},
                                         {"--thousands", options.thousands.has_value()},
                                         {"--na", !options.missing.empty()},
                                         {"--skip-rows", options.skip_rows.has_value()},
                                         {"--comment", options.comment.has_value()}});
  if (option.empty()) option = option_of_tables(options);
  if (!option.empty())
    throw UsageError(fmt::format("{} is for text tables and streams, but {}", option, reason));
}

std::optional<io::StreamLayout> layout_of(TextArguments const& arguments) {
  if (!arguments.layout) return std::nullopt;
  TextArguments plain = arguments;
  plain.dtype.reset();
  if (std::string_view const option = option_of_tables(options_of(plain)); !option.empty())
    throw UsageError(fmt::format("{} is for tables; in the stream of --read, lines have no meaning", option));
  if (arguments.delimiter && arguments.delimiter == arguments.decimal) {
    throw UsageError("with --read, --delimiter and --decimal must differ");
  }
  try {
    return io::parse_stream_layout(*arguments.layout);
  } catch (Error const& error) {
    throw UsageError(fmt::format("--read: {}", error.what()));
  }
}

}  // namespace transom::cli

#include "text_arguments.hpp"

#include <fmt/core.h>

#include "core/dtype_names.hpp"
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

DType parse_numeric_dtype(std::string_view text) {
  auto const dtype = parse_dtype(text);
  if (dtype && dtype->kind() != DType::Kind::opaque) return *dtype;
  throw UsageError(
      fmt::format("--dtype: '{}' is not bool, int8 to int64, uint8 to uint64, float16, bfloat16, "
                  "float32, float64, complex64 or complex128",
                  text));
}

}  // namespace

io::TextOptions options_of(TextArguments const& arguments) {
  io::TextOptions options{
      .missing = arguments.missing, .skip_rows = arguments.skip_rows, .skip_columns = arguments.skip_columns};
  if (arguments.dtype) options.dtype = parse_numeric_dtype(*arguments.dtype);
  if (arguments.delimiter) options.delimiter = parse_delimiter(*arguments.delimiter);
  if (arguments.decimal) options.decimal = parse_decimal(*arguments.decimal);
  return options;
}

void check_delimiter_of_numbers(io::TextOptions const& options) {
  char const letter = options.delimiter.value_or(' ');
  if (io::is_digit(letter) || io::contains("+-.eE#", letter)) {
    throw UsageError(fmt::format("--delimiter: '{}' cannot separate numbers", letter));
  }
}

std::optional<io::StreamLayout> layout_of(TextArguments const& arguments) {
  if (!arguments.layout) return std::nullopt;
  if (arguments.skip_columns)
    throw UsageError("--skip-columns is for tables; in the stream of --read, lines have no meaning");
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

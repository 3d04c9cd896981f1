#include "io/described_stream.hpp"

#include <algorithm>
#include <utility>

#include "io/number_stream.hpp"

namespace transom::io {
namespace {

/// Returns how many lines it skipped.
std::int64_t skip_titles(TextWindow& window, TextOptions const& options, Notify const& notify) {
  std::int64_t lines = 0;
  if (options.skip_rows) {
    while (lines < *options.skip_rows && window.skip_line()) ++lines;
    return lines;
  }
  Notation const notation = notation_of(options);
  std::string title;
  for (; !window.fill(1).empty(); window.skip_line(), ++lines) {
    std::string_view const line = window.peek_line();
    if (line.size() == TextWindow::longest_title) break;
    if (trimmed(line).empty() || notation.starts_comment(trimmed(line))) continue;
    if (has_number_anywhere(line, options)) break;
    title = fmt::format("skipping up to line {} as a title: '{}'", lines + 1, excerpt(trimmed(line)));
  }
  if (!title.empty()) notify(title);
  return lines;
}

/// As in a table, a comma is decimal only beside semicolons or tabs.
Dialect dialect_of(std::string_view start, TextOptions const& options) {
  Dialect dialect{.notation = notation_of(options)};
  std::string sample;
  for (Rows rows(start, dialect); auto const row = rows.next();) {
    sample.append(trimmed(row->substr(0, row->find('#')))).append("\n");
  }
  bool const has_commas = contains(sample, ',');
  bool const are_decimal = options.decimal ? options.decimal == ','
                                           : contains(sample, '\t') && sample.find(",\t") == sample.npos &&
                                                 sample.find(", ") == sample.npos;
  if (options.delimiter) {
    dialect.delimiter = *options.delimiter;
  } else if (contains(sample, ';')) {
    dialect.delimiter = ';';
  } else if (has_commas && !are_decimal) {
    dialect.delimiter = ',';
  } else if (contains(sample, '\t')) {
    dialect.delimiter = '\t';
  }
  dialect.notation.decimal =
      options.decimal.value_or(has_commas && contains(";\t", dialect.delimiter) ? ',' : '.');
  return dialect;
}

Scalar next_scalar(NumberStream& stream, std::string const& name) {
  auto const word = stream.next_word();
  if (!word) stream.fail_at_end("before " + name);
  try {
    if (auto const scalar = read_scalar(*word, stream.notation())) return *scalar;
  } catch (Malformed const& error) {
    stream.fail_here(error.what());
  }
  stream.fail_here(fmt::format("{} must be a number, but it is '{}'", name, excerpt(*word)));
}

Dims shape_of(StreamItem const& item, std::vector<NamedValue> const& earlier) {
  Dims shape;
  for (StreamItem::Extent const& extent : *item.extents) {
    if (auto const* const name = std::get_if<std::string>(&extent)) {
      auto const size = std::ranges::find(earlier, *name, &NamedValue::name);
      shape.push_back(std::get<std::int64_t>(std::get<Scalar>(size->value)));
    } else {
      shape.push_back(std::get<std::int64_t>(extent));
    }
  }
  return shape;
}

}  // namespace

std::vector<NamedValue> read_stream(Source source, StreamLayout const& layout, TextOptions const& options,
                                    Notify const& notify, std::size_t piece_bytes) {
  constexpr std::size_t sample_bytes = std::size_t{64} << 10;
  TextWindow window(std::move(source));
  std::int64_t const lines = skip_titles(window, options, notify);
  Dialect dialect = dialect_of(window.fill(sample_bytes).substr(0, sample_bytes), options);
  NumberStream stream(std::move(window), {.dialect = std::move(dialect)}, lines, piece_bytes);

  std::vector<NamedValue> values;
  std::string last;
  for (StreamItem const& item : layout) {
    last = item.name;
    if (item.extents) {
      Dims const shape = shape_of(item, values);
      values.push_back({item.name, stream.next_array(item.name, shape, options.dtype)});
      last += ", whose shape is " + to_string(shape);
    } else if (item.is_size) {
      values.push_back({item.name, Scalar(stream.next_count("the size " + item.name))});
    } else {
      values.push_back({item.name, next_scalar(stream, item.name)});
    }
  }
  stream.finish(last);
  return values;
}

}  // namespace transom::io

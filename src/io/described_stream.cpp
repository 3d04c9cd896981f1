#include "io/described_stream.hpp"

#include <algorithm>
#include <utility>

#include "io/dialect.hpp"
#include "io/number_stream.hpp"

namespace transom::io {
namespace {

constexpr std::size_t stream_sample_bytes = std::size_t{64} << 10;

struct Titles {
  std::int64_t lines = 0;
  /// Whether they may have been more than blank lines and comments.
  bool have_text = false;
};

Titles skip_titles(TextWindow& window, TextOptions const& options, Notify const& notify) {
  std::int64_t lines = 0;
  if (options.skip_rows) {
    while (lines < *options.skip_rows && window.skip_line()) ++lines;
    return {.lines = lines, .have_text = lines > 0};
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
  if (!title.empty()) notify(title + "; if that is data, give --skip-rows 0");
  return {.lines = lines, .have_text = !title.empty()};
}

/// As in a table, a comma is decimal only beside semicolons or tabs.
Dialect dialect_of(std::string_view start, TextOptions const& options, Notify const& notify) {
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
  if (options.decimal) return dialect;
  // The last word may have been cut short.
  if (start.size() == stream_sample_bytes)
    sample.resize(sample.find_last_of(" \t\n;", sample.size() - 2) + 1);
  if (!options.delimiter && dialect.delimiter == ',') note_commas_inside_words(sample, notify);
  note_possible_thousands(sample, dialect, 0, notify);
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
  TextWindow window(std::move(source));
  Titles const titles = skip_titles(window, options, notify);
  Dialect dialect =
      dialect_of(window.fill(stream_sample_bytes).substr(0, stream_sample_bytes), options, notify);
  NumberStream stream(std::move(window), {.dialect = std::move(dialect)}, titles.lines, piece_bytes);

  std::vector<NamedValue> values;
  std::string last;
  for (StreamItem const& item : layout) {
    last = item.name;
    if (item.extents) {
      Dims const shape = shape_of(item, values);
      Array array = stream.next_array(item.name, shape, options.dtype);
      array.had_margins = titles.have_text;
      values.push_back({item.name, std::move(array)});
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

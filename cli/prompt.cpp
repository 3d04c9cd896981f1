#include "prompt.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iostream>
#include <optional>
#include <vector>

#include "console.hpp"
#include "io/lines.hpp"
#include "io/table/transpose/references.hpp"
#include "os/fail.hpp"

namespace transom::cli {
namespace {

using Words = std::vector<std::string>;

/// A typed line is read as a table of one row, so "1 2", "1, 2" and "1;2" all work.
Words words_of(std::string const& line) {
  tables::Table const row =
      tables::read_table(io::source_of(line), {{.comment = ""}}, [](std::string const& /*remark*/) {});
  Words words;
  for (tables::Cell const cell : row.cells()) {
    std::string_view const word = io::trimmed(row[cell]);
    if (std::ranges::any_of(word, io::is_blank)) fail(ErrorCode::io_failure, "'{}' holds a blank", word);
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

Words ask(std::string_view question) {
  while (true) {
    print_aside(question);
    std::string line;
    if (!std::getline(std::cin, line)) {
      print_aside("\n");
      fail(ErrorCode::io_failure, "the input ended before the matrix was complete");
    }
    try {
      return words_of(line);
    } catch (Error const& error) {
      print_aside(fmt::format("Please type that again: {}.\n", error.what()));
    }
  }
}

/// Small enough that the product of two cannot overflow.
std::optional<std::int32_t> to_count(std::string const& word) {
  std::int32_t count = 0;
  auto const parsed = std::from_chars(word.data(), word.data() + word.size(), count);
  bool const is_count = parsed.ec == std::errc{} && parsed.ptr == word.data() + word.size() && count > 0;
  return is_count ? std::optional(count) : std::nullopt;
}

struct Shape {
  std::int64_t rows;
  std::int64_t columns;
};

/// Both numbers may come in the first answer.
Shape ask_for_shape() {
  Words counts;
  while (counts.size() < 2) {
    Words const answer = ask(counts.empty() ? "Number of rows: " : "Number of columns: ");
    auto const is_count = [](std::string const& word) { return to_count(word).has_value(); };
    if (!answer.empty() && counts.size() + answer.size() <= 2 && std::ranges::all_of(answer, is_count)) {
      counts.insert(counts.end(), answer.begin(), answer.end());
    } else {
      print_aside("Please type a whole number from 1 to 2147483647.\n");
    }
  }
  return {.rows = *to_count(counts[0]), .columns = *to_count(counts[1])};
}

/// A line may finish a row, stop short of that, or bring whole rows. Anything else is most likely a slip,
/// which would shift every later element.
bool fits(std::int64_t count, std::int64_t typed, Shape shape) {
  std::int64_t const total = typed + count;
  bool const stays_in_row = count <= shape.columns - typed % shape.columns;
  return stays_in_row || (total % shape.columns == 0 && total <= shape.rows * shape.columns);
}

}  // namespace

std::string ask_for_matrix() {
  Shape const shape = ask_for_shape();
  print_aside(fmt::format("Type the elements, {} to a row, with blanks between them.\n", shape.columns));
  std::string table;
  for (std::int64_t typed = 0; typed < shape.rows * shape.columns;) {
    std::int64_t const row = typed / shape.columns + 1;
    std::int64_t const missing = shape.columns - typed % shape.columns;
    Words const words = ask(missing == shape.columns ? fmt::format("Row {}: ", row)
                                                     : fmt::format("Row {} ({} more): ", row, missing));
    if (!fits(std::ssize(words), typed, shape)) {
      print_aside(
          fmt::format("That is {} elements, but row {} has room for {}.\n", words.size(), row, missing));
      continue;
    }
    for (std::string const& word : words) table += word + (++typed % shape.columns == 0 ? '\n' : ' ');
  }
  return table;
}

}  // namespace transom::cli

// Limits on memory so small that rows come in parts, and runs are merged again and again.
#include "io/table/transpose/transpose.hpp"

#include <gtest/gtest.h>

#include "io/table/transpose/references.hpp"
#include "support/random_copy.hpp"
#include "transom/copy.hpp"

namespace transom::tables {
namespace {

using test::between;
using test::one_in;
using test::one_of;
using test::Random;
using Grid = std::vector<std::vector<std::string>>;

std::string streamed(std::string_view text, Options const& options, std::int64_t memory, Random& random) {
  // Like a pipe, it gives little at a time.
  io::Source const source = [&, whole = io::source_of(text)](std::span<char> to) {
    return whole(to.first(between(random, 1, std::ssize(to))));
  };
  std::string written;
  transpose(
      source, options, {memory, testing::TempDir()}, [](std::string const& /*remark*/) {},
      [&](std::string_view block) { written += block; });
  return written;
}

std::string random_cell(Random& random, char separator) {
  auto const letters = [&](std::string_view alphabet, std::int64_t least) {
    std::string text(between(random, least, one_in(random, 40) ? 300 : 6), ' ');
    for (char& letter : text) letter = alphabet[random() % alphabet.size()];
    return text;
  };
  if (separator == '\t') return letters("ab1 ,\"", 0);
  if (!one_in(random, 4)) return separator == ' ' ? "a" + letters("b1,\"", 0) : letters("ab1\t", 0);
  std::string cell = "\"";
  for (char const letter : letters("a,; \t\r\n\"", 0)) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string text_of(Grid const& grid, char separator, std::string_view line_end) {
  std::string text;
  for (auto const& row : grid) {
    for (std::string const& cell : row) text += (&cell == row.data() ? "" : std::string{separator}) + cell;
    text += line_end;
  }
  return text;
}

TEST(StreamedTable, EqualsTheTransposedCells) {
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    auto const separator = static_cast<char>(one_of(random, {',', ';', '\t', ' '}));
    Options options{{.delimiter = separator, .skip_rows = 0}};
    if (one_in(random, 3)) options.text.fill = "NA";
    std::int64_t const columns = between(random, 1, one_in(random, 3) ? 200 : 8);
    Grid grid(between(random, 1, 1000 / columns));
    Grid expected(columns, std::vector<std::string>(grid.size(), "NA"));
    for (std::size_t row = 0; row < grid.size(); ++row) {
      std::int64_t const length =
          options.text.fill && row != grid.size() / 2 ? between(random, 1, columns) : columns;
      for (std::int64_t column = 0; column < length; ++column)
        expected[column][row] = grid[row].emplace_back(random_cell(random, separator));
    }
    std::string const text = text_of(grid, separator, std::array{"\n", "\r\n", "\r"}[trial % 3]);
    // Other readers would skip a blank line.
    for (auto& row : expected) row[0] = row.size() == 1 && row[0].empty() ? "\"\"" : row[0];
    std::string const wanted = text_of(expected, separator, "\n");
    std::int64_t const memory = one_of(random, {1 << 10, 3 << 10, 1 << 14, 1 << 26});
    ASSERT_EQ(streamed(text, options, memory, random), wanted) << "trial " << trial << ", memory " << memory;
  }
}

TEST(StreamedTable, BlankLinesAtTheTopAreCellsOnlyInOneColumn) {
  Random random(3);
  Options const options{{.delimiter = ',', .comment = "#,#"}};
  std::string const wide(300, 'w');
  for (int count = 0; count < 140; ++count) {
    std::string const top = std::string(count, '\n') + "\t\n#,#,\n";
    std::string const top_cells = std::string(count, ',') + "\t,";
    for (std::int64_t const memory : {1 << 10, 1 << 26}) {
      SCOPED_TRACE(testing::Message() << count << " lines, memory " << memory);
      EXPECT_EQ(streamed(top + wide + ",b\n\nc,d\n", options, memory, random), wide + ",c\nb,d\n");
      EXPECT_EQ(streamed(top + "\"a\n\",b\n\nc,d", options, memory, random), "\"a\n\",c\nb,d\n");
      EXPECT_EQ(streamed(top + "\"a,b\"\n\nc\n", options, memory, random), top_cells + "\"a,b\",,c\n");
    }
  }
}

TEST(StreamedTable, AgreesWithTheTableInMemoryOnAnyText) {
  constexpr std::string_view alphabet = "11aa,,,  \t\"\r\n\n#";
  Random random(2);
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text(between(random, 1, trial % 4 == 0 ? 400 : 14), ' ');
    for (char& letter : text) letter = alphabet[random() % alphabet.size()];
    Options options{{.row_names = trial % 11 == 0}};
    if (trial % 7 == 6) options.text.skip_rows = 1;
    if (trial % 5 == 0) options.text.comment = "#";
    if (trial % 2 == 0) options.text.fill = "x";
    if (trial % 3 == 0) options.text.delimiter = ", \t"[trial / 3 % 3];
    if (trial % 13 == 0) options.output_separator = ",\t"[trial % 2];
    auto const outcome = [](auto const& work) -> std::optional<std::string> {
      try {
        return work();
      } catch (Error const&) {
        return std::nullopt;
      }
    };
    auto const expected = outcome([&] {
      Table table = read_table(io::source_of(text), options, [](std::string const& /*remark*/) {});
      device::Buffer cells(table.storage.size());
      copy(view(reinterpret_cast<Cell*>(cells.data()), {table.columns, table.rows}),
           table.view().transposed());
      table.storage = std::move(cells);
      std::swap(table.rows, table.columns);
      std::string written;
      write_table(table, [&](std::string_view block) { written += block; });
      return written;
    });
    ASSERT_EQ(outcome([&] { return streamed(text, options, 1 << 10, random); }), expected)
        << trial << ": " << text;
    accepted += expected ? 1 : 0;
  }
  EXPECT_GT(accepted, 600);
}

}  // namespace
}  // namespace transom::tables

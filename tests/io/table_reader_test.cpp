#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "io/table/transpose/references.hpp"

namespace transom::tables {
namespace {

using io::Extension;
using io::Malformed;

Table table_of(std::string_view text, io::TextOptions const& options) {
  return read_table(io::source_of(text), {options}, [](std::string const& /*remark*/) {});
}

/// The cells as "a|b/c|d", or the error's message.
std::string cells_of(std::string_view text, io::TextOptions const& options = {}) {
  try {
    Table const table = table_of(text, options);
    std::string cells;
    for (std::int64_t index = 0; index < table.rows * table.columns; ++index) {
      if (index > 0) cells += index % table.columns == 0 ? '/' : '|';
      cells += table[table.cells()[index]];
    }
    return cells;
  } catch (Error const& error) {
    return error.what();
  }
}

struct Case {
  std::string_view text;
  std::string_view expected;
  Extension extension = Extension::other;
};

TEST(Table, FindsTheSeparator) {
  for (auto const& [text, expected, extension] : std::initializer_list<Case>{
           {"  1   2 \n 30  4\n", "1|2/30|4"},
           {"1\t\t3\t4\n5\t6\t7\n", "1|3|4/5|6|7"},
           {"\t1 2\n\t3 4\n", "1|2/3|4"},
           {"1\t2\n3 4\n", "1|2/3|4"},
           {"1\t2\t\n3\t4\t\n", "1|2/3|4"},
           {"1\t2\t\n3\t4\n", "1|2/3|4"},
           {"1\t\t3\t\n\t5\t6\t\n", "1||3|/|5|6|", Extension::tsv},
           {"x,a;b\ny,c;d\n", "x|a;b/y|c;d", Extension::csv},
           {"x,a\tb\ny,c\td\n", "x|a\tb/y|c\td", Extension::csv},
           {"x;1,5\ny;2,5\n", "x|1,5/y|2,5", Extension::csv},
           {"id;Preis, EUR\n1;2,5\n", "id|Preis, EUR/1|2,5", Extension::csv},
           {"sep=|\na|b,c\n1|2,3\n", "a|b,c/1|2,3"},
           {"a;b\nc,d;e\n", "a|b/c,d|e", Extension::csv},
           {"Smith, J\nDoe, K\n", "Smith, J/Doe, K", Extension::tsv},
           {"1 2\n3 4\n", "1|2/3|4", Extension::tsv},
           {"a\t\"b\tc\"\n1\t2\n", "a|\"b\tc\"/1|2"},
           {"1,2,\n3,4,\n", "1|2/3|4"},
           {"1,\t2\n3,\t4\n", "1|2/3|4"},
           {"New York\t1\nLos Angeles\t2\n", "New York|1/Los Angeles|2"},
           {"\ta\n\t\nx\t1\n", "|a/|/x|1"},
           {"1 000\t2\n3 000\t4\n", "1 000|2/3 000|4", Extension::tsv},
           {"1,5;2,5\n3,5;4,5\n", "1,5|2,5/3,5|4,5"},
           {"1,5 2,5\n3,5 4,5\n", "1,5|2,5/3,5|4,5"},
           {"1,5 2,5\n3,5 4,5\n", "1|5 2|5/3|5 4|5", Extension::csv},
           {"1,234.5 2\n1,234,567 3\n", "1,234.5|2/1,234,567|3"},
           {"May 1,2,3\nMay 4,5,6\n", "May 1|2|3/May 4|5|6"},
           {"1, 2\n3, 4\n", "1|2/3|4"},
           {"1, 2\n3,4 \n", "1| 2/3|4 "},
           {"a;b,c\n1,2\n", "a;b|c/1|2"},
           {"\"a;b\",c\n\"d;e\",5\"\n", "\"a;b\"|c/\"d;e\"|5\""},
           {"name tags\nx a,b\n", "name|tags/x|a,b"},
           {"1 2\n3 4\n", "1|2/3|4", Extension::csv},
           {"New York\n\nLos Angeles\n\n", "New York//Los Angeles/", Extension::csv},
       }) {
    EXPECT_EQ(cells_of(text, {extension}), expected) << text;
  }
}

TEST(Table, FindsWhereTheTableBegins) {
  for (auto const& [text, expected, extension] : std::initializer_list<Case>{
           {"My title\n1, 2\n3, 4\n", "1|2/3|4"},
           {"Sales, by year\n\nid,a,b,c\n1,2,3,4\n", "id|a|b|c/1|2|3|4"},
           {"Sales,,\n1,2,3\n", "1|2|3"},
           {"x,\n1,2\n", "x|/1|2"},
           {"id,\"Weight, kg\"\nunit,kg\nann,60\n", "id|\"Weight, kg\"/unit|kg/ann|60"},
           {"id,n\nann,12 #3 Main St\nbob,14 # x\n#team,unknown\n",
            "id|n/ann|12 #3 Main St/bob|14 # x/#team|unknown"},
           {"1,4\n#2,5\n3,6\n", "1|4/#2|5/3|6"},
           {"Sales\na b\nx 1 2\ny 3 4\n", "\"\"|a|b/x|1|2/y|3|4"},
           {"##fileformat=VCFv4.2\n#CHROM\tPOS\n1\t5\n", "#CHROM|POS/1|5"},
           {"# made today\n1 2\n", "1|2"},
       }) {
    EXPECT_EQ(cells_of(text, {extension}), expected) << text;
  }
  EXPECT_EQ(cells_of("Sales,,\n1,2,\n", {.delimiter = ','}), "Sales||/1|2|");
}

TEST(Table, TakesAnyLineEnds) {
  for (char const* text : {"1,2\n3,4", "1,2\r\n3,4\r\n", "1,2\r3,4\r", "1,2\r3,4\n", "1,2\r\r\n3,4\n",
                           "\n1,2\n \n3,4\n\n", "\357\273\2771,2\n3,4\n", "1,2\r\n3,4\r\n\x1a"}) {
    EXPECT_EQ(cells_of(text), "1|2/3|4") << text;
  }
}

TEST(Table, RefusesWhatItWouldMisread) {
  for (auto const& [text, expected, extension] : std::initializer_list<Case>{
           {"1 2 3\n\n4 5\n", "line 3 has 2 cells, but line 1 has 3 (separated by blanks)"},
           {"1,2\n3,4\n5,6,7\n", "line 3 has 3 cells, but line 1 has 2 (separated by commas)"},
           {"1 2\t3\n4\t5 6\n", "2 between tabs (--delimiter tab), or 3 between blanks (--delimiter blanks)"},
           {"1\t\t2\n\t3\t4\n", "it is ambiguous how many cells line 2 has"},
           {"x,a;b\ny,c;d\n", "2 between semicolons (--delimiter ';'), or 2 between commas"},
           {"title\n1,2\n3,4\n", "'3,4' is ambiguous"},
           {"1,\"say \\\"hi\\\", ok\"\n2,\"say \\\"hi\\\", ok\"\n", "backslash"},
           {"a,b\n1,\"5\n6,2\n", "line 2: the cell '\"5' opens a quote and does not close it"},
           {"\"a\r\nb\",c\n1\n", "line 3 has 1 cell, but line 1 has 2"},
           {"1|2\n3|4\n", "separated by '|'"},
       }) {
    std::string const message = cells_of(text, {extension});
    EXPECT_NE(message.find(expected), std::string::npos) << text << " gave " << message;
  }
}

TEST(Table, QuotesHoldSeparatorsAndLineBreaks) {
  for (auto const& [text, expected, extension] : std::initializer_list<Case>{
           {"a,b\n\"1,5\",2\n", "a|b/\"1,5\"|2"},
           {"a,\"b\r\nc\nd\"\r\n1,2\r\n", "a|\"b\r\nc\nd\"/1|2"},
           {"\"a\"\",\"\"\",\"\"\n5\",6\"\n", "\"a\"\",\"\"\"|\"\"/5\"|6\""},
           {"1, \"a, b\"\n2, c\n", "1|\"a, b\"/2|c"},
           {"\"New York\" 1\n\"a  b\"\t2\n", "\"New York\"|1/\"a  b\"|2"},
           {"\"a\tb\n1\t\"\n", "\"a|b/1|\"", Extension::tsv},
       }) {
    EXPECT_EQ(cells_of(text, {extension}), expected) << text;
  }
  EXPECT_EQ(cells_of("\"a\tb\"\tc\n1\t2\n", {.quotes = true}), "\"a\tb\"|c/1|2");
}

TEST(Table, OptionsMendWhatIsUntidy) {
  EXPECT_EQ(cells_of("It's \"odd;\n\n1,2\n", {.skip_rows = 2}), "1|2");
  EXPECT_EQ(cells_of("t\r\r\nu\r\r\n1,2\r\r\n", {.skip_rows = 2}), "1|2");
  EXPECT_EQ(cells_of("##a \"b\n#c,d\n##;\n1,2\n##", {.comment = "##"}), "#c|d/1|2");
  EXPECT_EQ(cells_of("1,2\n3\n4,5,6\n", {.fill = "NA"}), "1|2|NA/3|NA|NA/4|5|6");
  EXPECT_EQ(cells_of("1 2\n\n3\n", {.fill = "-"}), "1|2/-|-/3|-");
  EXPECT_EQ(cells_of("a,b\nx,1,2\n", {.row_names = true}), "|a|b/x|1|2");
  EXPECT_EQ(cells_of("a b\nx 1 2\n", {.row_names = true}), "\"\"|a|b/x|1|2");
  EXPECT_EQ(cells_of("1, 2\n", {.delimiter = ','}), "1| 2");
  EXPECT_EQ(cells_of("1 2\n3\n", {.fill = ""}), "1|2/3|\"\"");
}

TEST(Table, Utf16KeepsEveryCharacter) {
  using namespace std::string_view_literals;
  EXPECT_EQ(cells_of("\xff\xfe\x3d\xd8\x00\xde,\0\xe9\0\xac\x20"sv), "\U0001f600|\u00e9\u20ac");
  EXPECT_EQ(cells_of("\xfe\xff\xd8\x3d\xde\x00"sv), "\U0001f600");
}

TEST(Table, ALongFirstRowAboveManyShortOnesAllocatesLittle) {
  std::string text(1'000'000, ',');
  for (int row = 0; row < 1'000'000; ++row) text += "\n,";
  EXPECT_TRUE(cells_of(text).starts_with("line 2 has 2 cells, but line 1 has 1000001 (separated by commas)"));
}

TEST(Table, ACellIsNeverCutShort) {
  std::string text((1 << Cell::length_bits) - 1, 'x');
  EXPECT_EQ(table_of(text, {.delimiter = ','}).cells()[0].length, text.size());
  text += 'x';
  EXPECT_THROW(table_of(text, {.delimiter = ','}), Malformed);
}

TEST(Table, RandomTextIsRefusedOrLosesNoLetterWithoutANote) {
  constexpr std::string_view alphabet = "12a.,,;\t  \"\r\n\n";
  auto const letters_of = [](std::string text) {
    std::erase_if(text,
                  [](char c) { return std::string_view(" \t\r\n\",;").find(c) != std::string_view::npos; });
    return text;
  };
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<char> bytes(1 + random() % 12);
    for (char& byte : bytes) byte = alphabet[random() % alphabet.size()];
    std::string_view const text(bytes.data(), bytes.size());
    try {
      bool has_note = false;
      Table const table = read_table(io::source_of(text), {{trial % 2 ? Extension::csv : Extension::other}},
                                     [&](std::string const& /*remark*/) { has_note = true; });
      if (has_note) continue;
      std::string written;
      write_table(table, [&](std::string_view block) { written += block; });
      ASSERT_EQ(letters_of(written), letters_of(std::string(text))) << testing::PrintToString(text);
      ++accepted;
    } catch (Malformed const& error) {
      EXPECT_NE(std::string_view(error.what()).find("line "), std::string_view::npos) << error.what();
    }
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace transom::tables

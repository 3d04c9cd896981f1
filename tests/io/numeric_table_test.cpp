#include "io/table/numeric_table.hpp"

#include <gtest/gtest.h>

#include "numbers_support.hpp"

namespace transom::io {
namespace {

using namespace std::string_view_literals;

struct TableCase {
  std::string_view text;
  std::string_view outcome;
  std::string_view note = {};
};

void expect_tables(TextOptions options, std::initializer_list<TableCase> cases,
                   Extension extension = Extension::other) {
  options.extension = extension;
  for (TableCase const& given : cases) {
    SCOPED_TRACE(testing::PrintToString(given.text));
    ReadResult const reading = read_in_any_pieces([&](Notify const& notify, std::size_t piece_bytes) {
      return describe(read_numeric_table(source_of(given.text), options, notify, {piece_bytes, piece_bytes}));
    });
    expect_reading(reading, given.outcome, given.note);
  }
}

TEST(NumericTable, ReadsWhatPeopleSave) {
  for (std::string_view const text :
       {"1 2\n3 4"sv, "  1   2 \n\t3\t4\t\n"sv, "1,2\r\n3,4\r\n"sv, "1;2\r3;4\r"sv, "1,\t2\n3,\t4\n"sv,
        "\t1\t2\n\t3\t4\n"sv, "\"1\",\" 2\"\n\"3\",4\n"sv, "\"1\" \"2\"\n3 4\n"sv, "\n \n1 2\n\n3 4\n\t\n"sv,
        "\357\273\2771 2\n3 4\n\x1a"sv, "\377\3761\0 \0002\0\n\0003\0 \0004\0"sv,
        "\376\377\0001\0,\0002\0\n\0003\0,\0004"sv, "sep=|\n1|2\n3|4"sv}) {
    expect_tables({}, {{text, "int64 1 2/3 4"}});
  }
}

TEST(NumericTable, NotesWhatItLeavesOut) {
  expect_tables({}, {
                        {"1\t2\t\n3\t4\n", "int64 1 2/3 4", "empty cells at the ends of rows"},
                        {"1, 2,\n3 ,4,,\n", "int64 1 2/3 4", "empty cells at the ends of rows"},
                        {"1,2 # c\n3,4,# d\n", "int64 1 2/3 4", "comments"},
                        {"5,6\n,\n,\n", "int64 5 6", "empty rows, from line 2"},
                        {"# a; b\n+1 2 # c, d\n  #\r003 4#\n", "int64 1 2/3 4", "comments"},
                        {"Results\n\nx,y\n5,6\n", "int64 (1, 2) x y/5 6", "a title, from line 1: 'Results'"},
                        {"Run 3, May\n5;6\n", "int64 5 6", "a title"},
                        {"My matrix\n1 2 3\n4 5 6\n", "int64 1 2 3/4 5 6", "a title"},
                    });
}

TEST(NumericTable, IsIntegersOnlyIfEveryCellIs) {
  expect_tables(
      {},
      {
          {"\u22125 +5 -0 -9223372036854775808", "int64 -5 5 0 -9223372036854775808"},
          {"0.10D+01 1d-1", "float64 1.0 0.1"},
          {"n/a -nan(ind) -1.#IND 1.#INF\n#N/A 1 2 3", "float64 nan nan nan inf/nan 1.0 2.0 3.0"},
          {"-0 7\n3 1e3", "float64 -0.0 7.0/3.0 1000.0"},
          {"5 NA\n3 4", "float64 5.0 nan/3.0 4.0"},
          {"nan -Inf +infinity .5 5. 1E\u22122", "float64 nan -inf inf 0.5 5.0 0.01"},
          {"9007199254740992 0.5", "float64 9007199254740992.0 0.5"},
          {"5 9007199254740993\n0.5 1",
           "error: line 1, column 2: '9007199254740993' is an integer that float64 would"},
          {"5\n9223372036854775808", "error: line 2, column 1: '9223372036854775808' does not fit in int64"},
          {"0.5 99999999999999999999",
           "error: line 1, column 2: '99999999999999999999' does not fit in int64"},
          {"5 1e999", "error: line 1, column 2: '1e999' does not fit in float64"},
          {"5 1.0+2.0j", "error: line 1, column 2: '1.0+2.0j' is complex; give --dtype complex128"},
      });
  expect_tables({.dtype = int8}, {
                                     {"-128 127 1.0 1.2e1", "int8 -128 127 1 12"},
                                     {"5 128", "error: line 1, column 2: '128' does not fit in int8"},
                                     {"5 1.5", "error: line 1, column 2: '1.5' is not an integer"},
                                     {"5 NA", "error: line 1, column 2: 'NA' is a missing value"},
                                 });
  expect_tables({.dtype = boolean},
                {{"True,false\n0,1", "bool 1 0/0 1"}, {"1 2", "error: line 1, column 2"}});
  expect_tables({.dtype = complex64},
                {{"1.0+2.0j (3-4j) 5i 6 inf+nanj", "complex64 1.0+2.0j 3.0-4.0j 0.0+5.0j 6.0+0.0j inf+nanj"},
                 {"(1.0+-2.0j)", "complex64 1.0-2.0j"},
                 {"5 (6)", "error: line 1, column 2"}});
}

TEST(NumericTable, ACommaIsDecimalOnlyWhereThatIsCertain) {
  expect_tables(
      {}, {
              {"1,5;2\n3;-4,25e1", "float64 1.5 2.0/3.0 -42.5"},
              {"1,5\t2,5", "float64 1.5 2.5"},
              {"1.5;2.5", "float64 1.5 2.5"},
              {"\"1,5\",\"2,5\"", "float64 1.5 2.5"},
              {"5;6\n7;\"0,12345678901234567890\"", "float64 5.0 6.0/7.0 0.12345678901234568"},
              {"1.234;950\n0.500;7", "float64 1.234 950.0/0.5 7.0"},
              {"1,5\n2,5\n", "int64 1 5/2 5"},
              {"1,05\n2,5\n", "error: line 2: '2,5' is ambiguous: its comma separates cells (--delimiter ,)"},
              {"1,000\n12,500\n", "error: line 2: '12,500' is ambiguous"},
              {"price\n1,5\n2,5\n", "error: line 3: '2,5' is ambiguous"},
              {"1,234\t5,678", "error: line 1: '1,234' is ambiguous: its comma is a decimal mark"},
              {"1.234;950\n12.500;7", "error: line 1: '1.234' is ambiguous: its point is a decimal mark"},
              {"1,2;\n3,4;", "error: line 2: '3,4;' is ambiguous: one number (--decimal ,), or cells"},
              {"1,5\n2\n", "error: line 2 has 1 cell, but line 1 has 2 (separated by commas); if the commas"},
              {"1,5 2,5", "error: line 1, column 1: '1,5' is not a number; if its comma is a decimal mark"},
              {"1.234;5\n2,5;6", "error: line 2, column 1: '2,5' is not a number"},
              {"2,5;1.23", "error: line 1, column 2: '1.23' is not a number, since the decimal mark here"},
              {"6,\"1,234.5\"", "error: line 1, column 2: '1,234.5' is not a number; to read its thousands"},
              {"1.234,5;2.345,6\n7;8", "error: line 1: '1.234,5;2.345,6' is ambiguous"},
              {"1 000\t5\n2 000\t6", "error: line 1, column 1: '1 000'"},
          });
  expect_tables({.decimal = ','}, {{"1,5\n2\n", "float64 1.5/2.0"},
                                   {"1,5 2,5", "float64 1.5 2.5"},
                                   {"\"1,5\",2,3", "float64 1.5 2.0 3.0"}});
  expect_tables({.decimal = '.'}, {{"1,234\t5", "error: line 1, column 1"}});
  expect_tables({.thousands = '.'}, {{"1.234,5;2.345\n7;8", "float64 1234.5 2345.0/7.0 8.0"},
                                     {"5;1.23", "error: line 1, column 2"}});
}

TEST(NumericTable, KeepsLabelsThatAreCertain) {
  expect_tables({}, {
                        {"2024-01-31,5\n2024-02-01,6\n", "int64 (2, 1) 2024-01-31 5/2024-02-01 6"},
                        {"31.01.2024;5,5\n01.02.2024;6\n", "float64 (2, 1) 31.01.2024 5.5/01.02.2024 6.0"},
                        {"a,b\nC#,6\n\"Smith, J\",7", "int64 (2, 1) a b/C# 6/\"Smith, J\" 7"},
                        {"name,25%\nmin,5\n50%,6", "int64 (2, 1) name 25%/min 5/50% 6"},
                        {",0,1\n0,5,6\n1,7,8\n", "int64 (2, 2) \"\" 0 1/0 5 6/1 7 8"},
                        {"\t2020\t2021\n0\t5\t6\n", "int64 (1, 2) \"\" 2020 2021/0 5 6"},
                        {"\"\",\"V1\"\n\"1\",5\n\"2\",7\n", R"(int64 (2, 1) "" "V1"/"1" 5/"2" 7)"},
                        {"a b\nx 5 6\ny 7 8\n", "int64 (2, 2) \"\" a b/x 5 6/y 7 8"},
                        {"\"V1\" \"V2\"\n\"1\" 5 6\n", R"(int64 (1, 2) "" "V1" "V2"/"1" 5 6)"},
                        {"V1 V2\n1 5 6\n2 7 8\n", "int64 (2, 2) \"\" V1 V2/1 5 6/2 7 8"},
                        {"0h,24h\n5,6\n", "int64 (1, 2) 0h 24h/5 6"},
                        {"x,y\n5,6\n7,8\n", "int64 (2, 2) x y/5 6/7 8"},
                    });
}

TEST(NumericTable, RefusesLabelsThatCouldBeData) {
  expect_tables(
      {}, {
              {"Run 1\t5\nRun 2\t6\n",
               R"(error: line 1: 'Run 1\t5' is ambiguous: a header (--labels both), or a row of data)"},
              {"land,2020,2021\nx,5,6\n", "error: line 1: 'land,2020,2021' is ambiguous"},
              {"x,2\n5,6\n", "error: line 1: 'x,2' is ambiguous"},
              {"0,1,2\n5,6,7\n", "error: line 1: '0,1,2' is ambiguous: a header (--labels top)"},
              {",2,3\n4,5,6\n7,8,9\n", "error: line 1: ',2,3' is ambiguous"},
              {"SampleID,a\n17,5\n", "error: column 1 is ambiguous: the whole numbers under 'SampleID'"},
              {"5,6\nx,7\n", "error: line 2, column 1: 'x' is ambiguous: a label (--labels left)"},
              {"\u20135,6\n\u20137,8\n", "error: line 1, column 1"},
              {"x y\n", "error: line 1, column 2: 'y' is not a number"},
              {"# nothing\n", "error: it holds no numbers"},
              {"", "error: it holds no numbers"},
          });
  for (std::string_view const cell : {"10%", "$10", "-$1.50", "10\u20ac", "(10)", "<0.1", "5kg", "1/2",
                                      "0x1F", "\u2212", "-", "True", "\u00a05"}) {
    expect_tables({}, {{fmt::format("{0} 5 6\n{0} 7 8", cell), "error: line 1, column 1"},
                       {fmt::format("{0},1\n7,8", cell), "error: line 1, column 1"}});
  }
}

TEST(NumericTable, OptionsSayWhatIsNoData) {
  expect_tables({.labels = Margins{.left = true}}, {{"7,5\n8,6\n", "int64 (2, 1) 7 5/8 6"}});
  expect_tables({.labels = Margins{.top = true}}, {{"7,5\n8,6\n", "int64 (1, 2) 7 5/8 6"}});
  expect_tables({.labels = Margins{}},
                {{"0,1,2\n5,6,7\n", "int64 0 1 2/5 6 7"}, {"x,y\n5,6\n", "error: line 1, column 1"}});
  expect_tables({.skip_rows = 2}, {{"Run 3\n0 1 2\n5 6 7\n", "int64 5 6 7"},
                                   {"1\n", "error: it holds no numbers"},
                                   {"x\n,0,1\n0,5,6\n", "int64 (1, 2) 0 5 6"}});
  expect_tables({.skip_rows = 0}, {{"0,1,2\n5,6,7\n", "int64 0 1 2/5 6 7"}});
  expect_tables({.skip_columns = 2},
                {{"1,x,5\n2,y,6\n", "int64 5/6"}, {"5,6\n", "error: it holds no numbers after"}});
  expect_tables({.skip_columns = 0}, {{"x,5\n", "error: line 1, column 1"}});
  expect_tables({.trim = true}, {{"5,6,\n,,\n7,8,\n", "int64 5 6/7 8", "empty rows"}});
}

TEST(NumericTable, NeverGuessesAtAGap) {
  expect_tables({}, {
                        {"5,,7\n", "error: line 1, column 2: an empty cell is not a number; give --na ''"},
                        {"5,6,7\n8,9,\n", "error: line 2, column 3: an empty cell"},
                        {"x,y\n5,\n6,\n", "error: line 2, column 2: an empty cell"},
                        {"x,y,z\n,2.5,3.5\n4,5,6\n", "error: line 2, column 1: an empty cell"},
                        {"5\t6\n\t\n7\t8\n", "error: line 2, column 1: an empty cell"},
                        {"5,6,\n7,8,9\n", "error: line 1, column 3: an empty cell"},
                        {"a\tb\tc\n1\t\t3\n4\t\t6", "error: line 2, column 2: an empty cell"},
                        {"5\t\t7\n\t8\t9\n", "error: it is ambiguous how many cells line 2 has"},
                        {"5\t\t6\n123456789\t7\n", "int64 5 6/123456789 7"},
                        {"5 6 7\r\n\r\n8 9\r\n", "error: line 3 has 2 cells, but line 1 has 3"},
                        {"a,b,c\n5,6\n", "error: line 2 has 2 cells, but line 1 has 3"},
                        {"#DIV/0!,7\n#DIV/0!,8\n", "error: line 1, column 1"},
                        {"5 6\n7 8%\n9 x\n", "error: line 2, column 2: '8%'"},
                        {"5 6-7 0x10", "error: line 1, column 2"},
                        {"5,\"6\"\"7\"\n", "error: line 1, column 2"},
                        {"5 \u2212-6\n", "error: line 1, column 2"},
                        {"5,\"6\n", "error: line 1: the cell '\"6' opens a quote"},
                        {"\377\3761\0002"sv, "error: it is UTF-16 text, but ends inside a character"},
                    });
  expect_tables({.missing = {"", "-999"}},
                {
                    {"5,,\n-999.0,#N/A,7\n,,\n", "float64 5.0 nan nan/nan nan 7.0/nan nan nan"},
                    {"5\t\t7\n\t\t\n", "float64 5.0 nan 7.0/nan nan nan"},
                    {"5,6,\n7,8,\n", "float64 5.0 6.0 nan/7.0 8.0 nan"},
                    {"x,y,z\n,2.5,3.5\n4,5,6\n", "float64 (2, 3) x y z/nan 2.5 3.5/4.0 5.0 6.0"},
                    {"x\n\"\"\n3\n", "float64 (2, 1) x/nan/3.0"},
                    {"5\t6\t####\n", "error: line 1, column 3: '####'"},
                    {"x,y\n5,6,\n7,8,\n", "int64 (2, 2) x y/5 6/7 8", "empty cells at the ends of rows"},
                    {",2.0,3.0\n4.0,5.0,6.0\n", "float64 nan 2.0 3.0/4.0 5.0 6.0"},
                    {",0,1\n0,5,\n1,7,8\n", "float64 (2, 2) \"\" 0 1/0 5.0 nan/1 7.0 8.0"},
                    {"1.5\n\n3\n", "float64 1.5/nan/3.0"},
                });
}

TEST(NumericTable, ACellThatStartsWithAHashNeverVanishes) {
  expect_tables(
      {}, {
              {"metric,a,b\nmass,1,2\n# of cells,30,40",
               R"(int64 (2, 2) metric a b/mass 1 2/"# of cells" 30 40)"},
              {"id,a,b\n#1,5,6\n#2,7,8\nX3,1,2", "int64 (3, 2) id a b/#1 5 6/#2 7 8/X3 1 2"},
              {"1;2\n#NV;4\n5;6", "error: line 2, column 1: '#NV'"},
              {"#WERT! 4\n5 6", "error: line 1, column 1: '#WERT!'"},
              {"5\n#\u0417\u041d\u0410\u0427!\n6", "error: line 2, column 1"},
              {"1,2\n####,4\n5,6", "error: line 2, column 1: '####'"},
              {"1,2,####\n3,4,####", "error: line 1, column 3: '####'"},
              {"1,#,3\n4,#,6", "error: line 1, column 2: '#'"},
              {"5\t#x\t6\n7\t#y\t8", "error: line 1, column 2: '#x'"},
              {"5 6 ####\n7 8 ####", "int64 5 6/7 8", "comments, from line 1: '####'"},
              {"5\n####\n6", "int64 5/6", "comments, from line 2: '####'"},
              {"#1,5,6\nid,a,b\nX3,1,2", "int64 (1, 2) id a b/X3 1 2", "'#1,5,6'"},
              {"#!/bin/plot\n#######\n# a,b\n5,6 #why\n# 1,2\n#so on\n7,8,## end", "int64 5 6/7 8", "*"},
          });
  expect_tables({.missing = {"####"}}, {{"#### 5\n6 ####", "float64 nan 5.0/6.0 nan"}});
  expect_tables({.skip_rows = 1}, {{"#1,2\n5,6", "int64 5 6"}});
}

TEST(NumericTable, ReadsOneDenseMatrixOfOctaves) {
  std::string const matrix = "# name: a\n# type: matrix\n# rows: 1\n# columns: 2\n 5 6\n\n\n";
  expect_tables(
      {}, {{matrix, "int64 5 6", "*"},
           {matrix + matrix, "error: line 9: it is in Octave's text format"},
           {"# name: s\n# type: sparse matrix\n# nnz: 1\n1 1 5\n", "error: line 2: it is in Octave's"}});
}

TEST(NumericTable, AHintNamesTheCause) {
  expect_tables(
      {}, {
              {"1,False\n0,True",
               "error: line 1, column 2: 'False' is not a number; True and False are read with"},
              {"1.0e+03 *\n\n5 6", "error: line 1, column 2: '*' is not a number; a common factor"},
              {"1.0000 + 2.0000i", "error: line 1, column 2: '+' is not a number; a sign must touch"},
              {"5 \u20136", "error: line 1, column 2: '\u20136' is not a number; it holds U+2013"},
              {"5 6\n7 \f8", R"(error: line 2, column 2: '\x0c8' is not a number; it holds U+000C)"},
              {"1 3\n5 6 7\n8\n9\n10\n",
               "error: line 2 has 3 cells, but line 1 has 2 (separated by blanks); if that holds sizes"},
          });
}

TEST(NumericTable, ReadingAheadChangesNeitherTheNumbersNorTheFirstFault) {
  std::string text = "id,a,b\n";
  std::string expected = "int64 (3000, 2) id a b";
  for (int row = 0; row < 3000; ++row) {
    std::string const label = row % 97 == 0 ? fmt::format("\"r,{}\"", row) : fmt::format("r{}", row);
    text += fmt::format("{},{},7{}", label, row,
                        row % 50 == 49 ? " # c\r\n\n"
                        : row % 3 == 0 ? "\r\n"
                                       : "\n");
    expected += fmt::format("/{} {} 7", label, row);
  }
  auto const read = [](std::string const& table) {
    return read_in_any_pieces([&](Notify const& notify, std::size_t piece_bytes) {
      return describe(read_numeric_table(source_of(table), {}, notify, {piece_bytes}));
    });
  };
  int const threads = num_threads();
  set_num_threads(4);
  expect_reading(read(text), expected, "comments");
  expect_reading(read(text + "x,1,?\ny,1,\"2\n"), "error: line 3062, column 3", "comments");
  set_num_threads(threads);
}

TEST(NumericTable, ALongFirstRowAboveManyShortOnesAllocatesLittle) {
  std::string text;
  for (char const* const cell : {"5 ", "\n5"}) {
    for (int count = 0; count < 300'000; ++count) text += cell;
  }
  EXPECT_THROW(read_numeric_table(source_of(text), {}, [](auto const&) {}), Malformed);
}

}  // namespace
}  // namespace transom::io

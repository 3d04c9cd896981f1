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
    SCOPED_TRACE(given.text);
    Reading const reading = read_in_any_pieces([&](Notify const& notify, std::size_t piece_bytes) {
      return describe(read_numeric_table(source_of(given.text), options, notify, {piece_bytes, piece_bytes}));
    });
    expect_reading(reading, given.outcome, given.note);
  }
}

TEST(NumericTable, ReadsWhatPeopleSave) {
  for (std::string_view const text :
       {"1 2\n3 4"sv, "  1   2 \n\t3\t4\t\n"sv, "1,2\r\n3,4\r\n"sv, "1;2\r3;4\r"sv, "1\t2\t\n3\t4\n"sv,
        "1, 2,\n3 ,4,,\n"sv, "1,\t2\n3,\t4\n"sv, "\t1\t2\n\t3\t4\n"sv, "\"1\",\" 2\"\n\"3\",4\n"sv,
        "\"1\" \"2\"\n3 4\n"sv, "\n \n1 2\n\n3 4\n\t\n"sv, "# a; b\n+1 2 # c, d\n  #\r003 4#\n"sv,
        "1,2 # c\n3,4,# d\n"sv, "\357\273\2771 2\n3 4\n\x1a"sv, "\377\3761\0 \0002\0\n\0003\0 \0004\0"sv,
        "\376\377\0001\0,\0002\0\n\0003\0,\0004"sv, "1\0 \0002\0\n\0003\0 \0004\0"sv}) {
    expect_tables({}, {{text, "int64 1 2/3 4"}});
  }
}

TEST(NumericTable, IsIntegersOnlyIfEveryCellIs) {
  expect_tables(
      {},
      {
          {"\u22125 +5 -0 -9223372036854775808", "int64 -5 5 0 -9223372036854775808"},
          {"\x12\x22\x35\0"sv, "int64 -5"},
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
                 {"5 (6)", "error: line 1, column 2"}});
}

TEST(NumericTable, ACommaIsDecimalOnlyBesideSemicolonsOrTabs) {
  expect_tables(
      {}, {
              {"1,5;2\n3;-4,25e1", "float64 1.5 2.0/3.0 -42.5"},
              {"1,5\t2,5", "float64 1.5 2.5"},
              {"1.5;2.5", "float64 1.5 2.5"},
              {"5;6\n7;\"0,12345678901234567890\"", "float64 5.0 6.0/7.0 0.12345678901234568"},
              {"1,5\n2,5\n", "int64 1 5/2 5"},
              {"1,5\n2,5\n3,5\n4,5\n", "int64 1 5/2 5/3 5/4 5", "give --decimal ,"},
              {"1,05\n2,5\n", "int64 1 5/2 5", "give --decimal ,"},
              {"1,000\n12,500\n", "int64 1 0/12 500", "each line could be one number"},
              {"price\n1,5\n2,5\n", "int64 1 5/2 5", "if their commas are decimal marks"},
              {"1,234\t5,678", "float64 1.234 5.678", "not a thousands separator"},
              {"1,5\n2\n",
               "error: line 2, column 2: line 2 has 1 cell, but line 1 has 2 (separated by commas); if the "
               "commas"},
              {"1,5 2,5", "error: line 1, column 2: '5 2' is not a number; see --delimiter and --decimal"},
              {"2 1,5\n3 2,5", "error: line 1, column 1"},
              {"1.234;5\n2,5;6", "error: line 2, column 1: '2,5' is not a number"},
              {"2,5;1.234",
               "error: line 1, column 2: '1.234' is not a number, since the decimal mark here is a comma"},
              {"\"1,234.5\",6", "error: line 1, column 1: '1,234.5' is not a number; thousands separators"},
              {"1.234,5;2.345,6\n7;8", "error: line 1, column 1: '1.234,5' is not a number; thousands"},
              {"1 000;5\n2 000;6", "error: line 1, column 1: '1 000'"},
              {"1 000\t5\n2 000\t6", "int64 1 0 5/2 0 6", "taking tabs as blanks"},
              {"\"1,5\",\"2,5\"",
               "error: line 1, column 1: '1,5' is not a number; if its comma is a decimal mark"},
          });
  expect_tables({.decimal = ','}, {{"1,5\n2\n", "float64 1.5/2.0"},
                                   {"1,5 2,5", "float64 1.5 2.5"},
                                   {"\"1,5\",2,3", "float64 1.5 2.0 3.0"}});
  expect_tables({.decimal = '.'}, {{"1,234\t5", "error: line 1, column 1"}});
  expect_tables({}, {{"1 000\t5\n", "error: line 1, column 1"}}, Extension::tsv);
}

TEST(NumericTable, SkipsMarginsWithANote) {
  expect_tables(
      {}, {
              {"Results\n\nx,y\n5,6\n", "int64 5 6", "skipping lines 1 to 3 as a title or header: 'x,y'"},
              {"Run 3, May\n5;6\n", "int64 5 6", "skipping line 1"},
              {"2024-01-31,5\n2024-02-01,6\n", "int64 5/6", "skipping column 1 as labels: '2024-01-31'"},
              {"31.01.2024;5,5\n01.02.2024;6\n", "float64 5.5/6.0", "labels"},
              {"Run 1\t5\nRun 2\t6\n", "int64 5/6", "labels"},
              {"\"Smith, J\",5\nC#,6\nItem #1,7", "int64 5/6/7", "labels"},
              {",0,1\n0,5,6\n1,7,8\n", "int64 5 6/7 8", "skipping column 1"},
              {"\t2020\t2021\n0\t5\t6\n", "int64 5 6", "skipping line 1"},
              {"\"\",\"V1\"\n\"1\",5\n\"2\",7\n", "int64 5/7", "skipping column 1"},
              {"a b\nx 5 6\ny 7 8\n", "int64 5 6/7 8", "skipping column 1"},
              {"\"V1\" \"V2\"\n\"1\" 5 6\n\"2\" 7 8\n", "int64 5 6/7 8", "skipping column 1"},
              {"V1 V2\n1 5 6\n2 7 8\n", "int64 1 5 6/2 7 8", "as R writes them, give --skip-columns 1"},
              {"\u20135,6\n\u20137,8\n", "error: line 1, column 1"},
              {"My matrix\n1 2 3\n4 5 6\n", "int64 1 2 3/4 5 6", "one cell shorter"},
              {",5,6\n,7,8\n", "int64 5 6/7 8", "skipping column 1"},
              {"5,6\n,\n,\n", "int64 5 6", "rows of empty cells at the end"},
              {"0,1,2\n5,6,7\n", "int64 0 1 2/5 6 7", "taking line 1 as data, though it reads 0, 1, 2"},
              {"land,2020,2021\nx,5,6\n", "int64 2020 2021/5 6", "though it reads 2020, 2021"},
              {"Run 3\n5 6\n",
               "error: line 1, column 1: 'Run' is not a number, but line 2 has one in that column"},
              {"x,2\n5,6\n", "error: line 1, column 1"},
              {"5,6\nx,7\n", "error: line 2, column 1: 'x' is not a number"},
              {"x y\n", "error: line 1, column 1: 'x' is not a number, and no line has one"},
              {"# nothing\n", "error: it holds no numbers"},
              {"", "error: it holds no numbers"},
          });
  expect_tables({.skip_rows = 2}, {{"Run 3\n0 1 2\n5 6 7\n", "int64 5 6 7"},
                                   {"1\n", "error: it holds no numbers"},
                                   {"x\n,0,1\n0,5,6\n", "int64 5 6", "skipping column 1"}});
  expect_tables({.skip_rows = 0}, {{"0,1,2\n", "int64 0 1 2"}, {"x,y\n5,6\n", "error: line 1, column 2"}});
  expect_tables({.skip_columns = 2},
                {{"1,x,5\n2,y,6\n", "int64 5/6"}, {"5,6\n", "error: it holds no numbers after"}});
  expect_tables({.skip_columns = 0}, {{"x,5\n", "error: line 1, column 1"}});
}

TEST(NumericTable, NeverGuessesAtAGap) {
  expect_tables({},
                {
                    {"5,,7\n",
                     "error: line 1, column 2: an empty cell is not a number; if that is a missing value, "
                     "give --na ''"},
                    {"5,6,7\n8,9,\n", "error: line 2, column 3: an empty cell"},
                    {"x,y\n5,\n6,\n", "error: line 2, column 2: an empty cell"},
                    {"5\t6\n\t\n7\t8\n", "int64 5 6/7 8", "skipping line 2 as blank"},
                    {"5,6\n,\n7,8\n", "error: line 2, column 1: an empty cell"},
                    {"5\t\t7\n\t8\t9\n", "error: line 1, column 2: an empty cell"},
                    {"5\t\t6\n123456789\t7\n", "int64 5 6/123456789 7", "taking tabs as blanks"},
                    {"5 6 7\r\n\r\n8 9\r\n", "error: line 3, column 3: line 3 has 2 cells, but line 1 has 3"},
                    {"5 6\n7 8 9\n", "error: line 2, column 3: line 2 has 3 cells, but line 1 has 2"},
                    {"5,6\n#N/A,7\n", "error: line 2, column 1: '#N/A' is not a number"},
                    {"#DIV/0!,7\n#DIV/0!,8\n", "error: line 1, column 1"},
                    {"5 1.#INF\n", "error: line 1, column 2"},
                    {"5 6\n7 8%\n9 x\n", "error: line 2, column 2: '8%'"},
                    {"5 6-7 0x10", "error: line 1, column 2"},
                    {"5,\"6\"\"7\"\n", "error: line 1, column 2"},
                    {"5 \u2212-6\n", "error: line 1, column 2"},
                    {"5,6,\n7,8,9\n",
                     "error: line 2, column 3: line 2 has 3 cells, but line 1 has 2 (separated by commas); "
                     "if the empty"},
                    {"5,\"6\n", "error: line 1, column 2"},
                    {"\377\3761\0002"sv, "error: it is UTF-16 text, but ends inside a character"},
                });
  expect_tables({.missing = {"", "-999", "#N/A"}},
                {
                    {"5,,\n-999.0,#N/A,7\n,,\n", "float64 5.0 nan nan/nan nan 7.0/nan nan nan"},
                    {"5\t\t7\n\t\t\n", "float64 5.0 nan 7.0/nan nan nan"},
                    {"5,6,\n7,8,\n", "float64 5.0 6.0 nan/7.0 8.0 nan"},
                    {"5,6,\n7,8\n", "int64 5 6/7 8"},
                    {"x\n\"\"\n3\n", "float64 nan/3.0", "skipping line 1 as"},
                    {"5\t6\t####\n", "error: line 1, column 3: '####'"},
                    {"x,y\n5,6,\n7,8,\n", "int64 5 6/7 8", "skipping line 1"},
                    {",2.0,3.0\n4.0,5.0,6.0\n", "float64 nan 2.0 3.0/4.0 5.0 6.0", "give --skip-rows 1"},
                    {",0,1\n0,5,\n1,7,8\n", "float64 5.0 nan/7.0 8.0", "give --skip-columns 0"},
                    {"1.5\n\n3\n", "float64 1.5/nan/3.0", "such as line 2, as missing values"},
                });
}

TEST(NumericTable, ACellThatStartsWithAHashNeverVanishes) {
  expect_tables(
      {},
      {
          {"1;2\n#NV;4\n5;6", "error: line 2, column 1: '#NV' is not a number; if it marks a missing value"},
          {"#WERT! 4\n5 6", "error: line 1, column 1: '#WERT!'"},
          {"5\n#\u0417\u041d\u0410\u0427!\n6", "error: line 2, column 1"},
          {"1,2\n####,4\n5,6", "error: line 2, column 1: '####'"},
          {"1,2,####\n3,4,####", "error: line 1, column 3: '####'"},
          {"1,#,3\n4,#,6", "error: line 1, column 2: '#'"},
          {"5 6 ####\n7 8 ####", "int64 5 6/7 8", "'####' could be a cell"},
          {"5\t#x\t6\n7\t#y\t8", "int64 5/7", "could be a cell"},
          {"5\n####\n6", "int64 5/6", "skipping line 2 and any like it"},
          {"id,a,b\n#1,5,6\n#2,7,8\nX3,1,2", "int64 1 2", "'#1,5,6' could be a row"},
          {"#1,5,6\nid,a,b\nX3,1,2", "int64 1 2", "'#1,5,6' could be a row"},
          {"\"#1\",5,6\nX3,1,2", "int64 5 6/1 2", "labels"},
          {"#!/bin/plot\n#######\n#a,b\n# a,b\n5,6 #why\n# 1,2\n#so on\n7,8,## end", "int64 5 6/7 8"},
          {"5 6 #first\n7 8\n", "int64 5 6/7 8"},
      });
  expect_tables({.missing = {"####"}}, {{"#### 5\n6 ####", "float64 nan 5.0/6.0 nan"}});
  expect_tables({.skip_rows = 1}, {{"#1,2\n5,6", "int64 5 6"}});
}

TEST(NumericTable, NotesWhatCouldBeReadAnotherWay) {
  std::string late;
  for (int row = 0; row < 20'000; ++row) late += "5\t6\n";
  std::string notes;

  EXPECT_NE(notes.find("'1,234' as a decimal mark"), notes.npos);
  expect_tables({}, {
                        {"1.234;950\n12.500;7", "float64 1.234 950.0/12.5 7.0",
                         "the point in '1.234' as a decimal mark"},
                        {"1.234;950\n0.500;7", "float64 1.234 950.0/0.5 7.0"},
                        {"1,2;\n3,4;", "float64 1.2/3.4", "remove the semicolons"},
                        {"a\tb\tc\n1\t\t3\n4\t\t6", "error: line 2, column 2: an empty cell"},
                        {"a,b,c\n5,6\n", "int64 5 6", "the header has 3 cells, but the rows have 2"},
                        {",,a,b\nx,1,5,6\nx,2,7,8", "int64 1 5 6/2 7 8", "give --skip-columns 2"},
                        {"sep=;\n1,5;2\n", "float64 1.5 2.0"},
                        {"sep=|\n5|6\n", "int64 5 6"},
                    });
  expect_tables({}, {{"5\n\n6\n", "int64 5/6", "line 2 is blank"}, {"5\n6\n\n", "int64 5/6"}},
                Extension::csv);
}

TEST(NumericTable, ANumberInAnotherNotationIsNoName) {
  for (std::string_view const cell : {"10%", "$10", "-$1.50", "10\u20ac", "(10)", "<0.1", "1.0D+00", "1/2",
                                      "0x1F", "\u2212", "-", "True", "\u00a05"}) {
    expect_tables({}, {{fmt::format("{0} 5 6\n{0} 7 8", cell), "error: line 1, column 1"},
                       {fmt::format("{0},{0}\n7,8", cell), "error: line 1, column 1"}});
  }
  expect_tables({}, {{"name,25%\nmin,5\n50%,6", "int64 5/6", "labels"},
                     {"2024/01,5\n2024/02,6", "int64 5/6", "labels"}});
}

TEST(NumericTable, AHintNamesTheCause) {
  expect_tables(
      {},
      {
          {"True,False\nFalse,True",
           "error: line 1, column 1: 'True,False' is not a number; True and False are read with --dtype "
           "bool"},
          {"1.0e+03 *\n\n5 6", "error: line 1, column 2: '*' is not a number; a common factor"},
          {"1.0000 + 2.0000i", "error: line 1, column 2: '+' is not a number; a sign must touch"},
          {"5 \u20136", R"(error: line 1, column 2: '\xe2\x80\x936' is not a number; it holds an en dash)"},
          {"5\u00a06", R"(error: line 1, column 1: '5\xc2\xa06' is not a number; it holds a no-break space)"},
          {"5 6\n\f7 8", R"(error: line 2, column 1: '\x0c7' is not a number; it holds a form feed)"},
      });
  auto const no_note = [](std::string const& note) { ADD_FAILURE() << note; };
  EXPECT_THROW(read_numeric_table(source_of("Table 1\n1 2\n3 4"), {}, no_note), Malformed);
}

TEST(NumericTable, NotesAFirstLineThatCouldBeSizes) {
  expect_tables({}, {
                        {"2 2\n5 6\n7 8\n", "int64 2 2/5 6/7 8", "give --read 'm n A[m,n]'"},
                        {"2\n5\n6\n", "int64 2/5/6", "give --read 'n A[n]'"},
                        {"1 3\n5 6 7\n8\n9\n10\n", "error: line 2", "give --read 'm n A[m,n] B[n,m]'"},
                        {"2\n5 6\n7 8\n", "error: line 2", "give --read 'n A[n,n]'"},
                        {"2 3\n5 6\n7 8\n9 10\n", "int64 2 3/5 6/7 8/9 10"},
                    });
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

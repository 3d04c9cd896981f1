// The two readers that keep little of their input in memory: that of --read, and that of Matrix Market.
#include <gtest/gtest.h>

#include "io/mtx/matrix_market.hpp"
#include "io/table/described_stream.hpp"
#include "numbers_support.hpp"
#include "support/throws.hpp"

namespace transom::io {
namespace {

using namespace std::string_view_literals;

struct StreamCase {
  std::string_view text;
  std::string_view outcome;
  std::string_view note = {};
};

/// A pipe may give its bytes in any portions.
Source trickle_of(std::string_view text, std::size_t bytes) {
  return [source = source_of(text), bytes](std::span<char> to) {
    return source(to.first(std::min(to.size(), bytes)));
  };
}

void expect_streams(std::string_view layout, TextOptions const& options,
                    std::initializer_list<StreamCase> cases) {
  for (StreamCase const& given : cases) {
    SCOPED_TRACE(testing::PrintToString(given.text));
    ReadResult const reading = read_in_any_pieces([&](Notify const& notify, std::size_t piece_bytes) {
      std::string arrays;
      for (NamedValue const& named :
           read_stream(trickle_of(given.text, piece_bytes), parse_stream_layout(layout), options, notify,
                       {piece_bytes, piece_bytes})) {
        if (auto const* const array = std::get_if<Array>(&named.value))
          arrays += (arrays.empty() ? "" : "; ") + describe(*array);
      }
      return arrays;
    });
    expect_reading(reading, given.outcome, given.note);
  }
}

TEST(Stream, LineBreaksCarryNoMeaning) {
  for (std::string_view const text :
       {"1 2 3 \u22124 5 6"sv, "1\n2\n3\n-4\n5\n6\n"sv, "1 2 \r\n3 -4 5\r\n\r\n6 \r\n\x1a"sv,
        "1,2,\r3, -4 ,5,,\r6"sv, "\357\273\277# 9 9\n+1.0 2 # 9, 9\n\"3\" -4#9\n5\t6"sv, "1;2\n3;-4;\n5;6;"sv,
        "\377\3761\0 \0002\0 \0003\0 \0\x12\x22"
        "4\0 \0005\0 \0006\0"sv}) {
    expect_streams("m n A[m,n] B[n,m]", {}, {{text, "int64 3 -4; int64 5/6"}});
  }
}

TEST(Stream, EachArrayIsIntegersUntilItProvesOtherwise) {
  expect_streams("A[4] B[2]", {},
                 {
                     {"-0 7 \u22120 0.5 -0 6", "float64 -0.0 7.0 -0.0 0.5; int64 0 6"},
                     {"1 2 3 4 NA 6", "int64 1 2 3 4; float64 nan 6.0"},
                     {"1,5;2;3;4;5;6", "float64 1.5 2.0 3.0 4.0; int64 5 6"},
                     {"1,5\t2\t3\t4\t5\t6", "float64 1.5 2.0 3.0 4.0; int64 5 6"},
                     {"1 9007199254740993\n3 0.5 5 6",
                      "error: line 2, column 2: earlier, '9007199254740993' is an integer"},
                     {"1 2 3\n4 5 9223372036854775808",
                      "error: line 2, column 3: '9223372036854775808' does not fit in int64"},
                 });
  expect_streams("n k A[n]", {.dtype = uint8},
                 {{"2 -0.5 255 0", "uint8 255 0"}, {"1 1 256", "error: line 1, column 3"}});
  expect_streams("A[2]", {.decimal = ',', .skip_rows = 2}, {{"1\r\n2\r\n1,5 2", "float64 1.5 2.0"}});
}

TEST(Stream, HoldsJustWhatItsSizesSay) {
  expect_streams(
      "m n A[m,n]", {},
      {
          {"A title\n\n1 1 5", "int64 5", "leaving out a title, from line 1"},
          {"0 7", "int64 "},
          {"2 2\n1,000 2,000", "error: line 2: '1,000 2,000' is ambiguous"},
          {"2 2\n1,2\n3,4", "int64 1 2/3 4"},
          {"1;2\n1.234;950", "error: line 2: '1.234' is ambiguous"},
          {"", "error: line 1: the input ends before the size m"},
          {"2 2\n1 2\n3\n",
           "error: line 3: the input ends after 3 of the 4 numbers of A, whose shape is (2, 2)"},
          {"1 2\n1 2\n\n3", "error: line 4, column 1: '3' is left over after A, whose shape is (1, 2)"},
          {"1 2\n1,5 2,5", "error: line 2: '1,5 2,5' is ambiguous"},
          {"2 -2", "error: line 1, column 2: the size n must be a whole number from 0 up, but it is '-2'"},
          {"1.5 2", "error: line 1, column 1: the size m must be"},
          {"1 99999999999999999999", "error: line 1, column 2: the size n must be"},
          {"1 3\n1 2 x", "error: line 2, column 3: 'x' is not a number"},
          {"1 2\n1,,2", "error: line 2, column 2: an empty cell"},
          {"1 2\n1 #REF!\n2", "error: line 2, column 2: '#REF!'"},
          {"100000000 100000000 1 2",
           "error: line 1: the input ends after 2 of the 10000000000000000 numbers"},
          {"4294967296 4294967296 1", "error: the shape (4294967296, 4294967296) is too large"},
      });
}

TEST(Stream, ALayoutIsCheckedByItself) {
  EXPECT_EQ(parse_stream_layout(" m, n  A[ m , 3 ] s[]").size(), 4U);
  for (auto const& [layout, message] : std::initializer_list<std::pair<char const*, char const*>>{
           {"", "expected a name at the end"},
           {"m A[m", "expected ',' or ']'"},
           {"m A(m)", "expected a name at '(m)'"},
           {"A[m] m", "m is not a size that comes before"},
           {"A[1] B[A]", "A is not a size"},
           {"A[-1]", "expected a size"},
           {"m m", "m is named twice"}}) {
    EXPECT_TRUE(test::throws([text = layout] { parse_stream_layout(text); }, message)) << layout;
  }
}

void expect_markets(std::optional<DType> dtype, std::initializer_list<StreamCase> cases) {
  for (StreamCase const& given : cases) {
    SCOPED_TRACE(testing::PrintToString(given.text));
    std::string const file = "%%MatrixMarket " + std::string(given.text);
    ReadResult const reading = read_in_any_pieces([&](Notify const& notify, std::size_t piece_bytes) {
      return describe(read_matrix_market(trickle_of(file, piece_bytes), dtype, notify, piece_bytes));
    });
    expect_reading(reading, given.outcome, given.note);
  }
}

TEST(MatrixMarket, ExpandsEveryKind) {
  expect_markets(
      {}, {
              {"matrix array integer general\r\n% 9\r\n\r\n2 3\r\n1\n2\n3\n4\n5\n6", "int64 1 3 5/2 4 6"},
              {"Matrix Array Real Symmetric\n2 2\n1\n2\n3\n", "float64 1.0 2.0/2.0 3.0"},
              {"matrix array integer skew-symmetric\n3 3\n1\n2\n3\n", "int64 0 -1 -2/1 0 -3/2 3 0"},
              {"matrix array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
               "complex128 1.0+0.0j 2.0-3.0j/2.0+3.0j 4.0+0.0j"},
              {"vector array unsigned-integer general\n2\n1\n18446744073709551615\n",
               "uint64 1 18446744073709551615"},
              {"vector coordinate real general\n3 1\n2 5\n", "float64 0.0 5.0 0.0"},
              {"matrix coordinate pattern symmetric\n2 2 1\n2 1\n", "float64 0.0 1.0/1.0 0.0"},
              {"matrix coordinate complex skew-symmetric\n2 2 1\n2 1 1 2\n",
               "complex128 0.0+0.0j -1.0-2.0j/1.0+2.0j 0.0+0.0j"},
              {"matrix coordinate integer general\n1 2 2\n1 2 5\n1 2 -7\n", "int64 0 -2", "adding up"},
              {"matrix array real symmetric\n0 0\n", "float64 "},
          });
  expect_markets(float32, {{"matrix array integer general\n1 1\n5\n", "float32 5.0"},
                           {"matrix array complex general\n1 1\n5 6\n", "error: it holds complex numbers"}});
}

TEST(MatrixMarket, RefusesWhatItsHeaderDoesNotDescribe) {
  expect_markets(
      {},
      {
          {"matrix array quaternion general\n", "error: line 1: the Matrix Market field is 'quaternion'"},
          {"matrix array pattern general\n1 1\n", "error: line 1: a pattern needs"},
          {"matrix array real general\n", "error: line 1: the input ends before the number of rows"},
          {"matrix array real symmetric\n2 3\n",
           "error: line 2, column 2: a matrix with a symmetry must be square"},
          {"matrix array real symmetric\n1000000 1000000\n1\n", "error: line 3: the input ends after 1 of"},
          {"matrix array real general\n1 1\n1\n2\n", "error: line 4, column 1: '2' is left over"},
          {"matrix array real general\n2 2 1\n1 1 5\n", "error: line 2, column 3: the line has more numbers"},
          {"matrix array integer general\n1 1\n1.5\n", "error: line 3, column 1: '1.5' is not an integer"},
          {"matrix coordinate real general\n2 2 1\n3 1 5\n",
           "error: line 3, column 1: an entry's row is 3, outside 1 to 2"},
          {"matrix coordinate real general\n2 2 1\n1 0 5\n",
           "error: line 3, column 2: an entry's column is 0"},
          {"matrix coordinate real general\n2 2 2\n1 1\n2 2\n1 2\n", "error: line 3 has fewer numbers"},
          {"matrix coordinate pattern general\n2 2 3\n1 1 1\n2 2 1\n",
           "error: line 3, column 3: the line has more"},
          {"matrix coordinate real general\n2 2 9999999999\n1 1 5\n", "error: line 3: the input ends"},
          {"matrix coordinate real general\n100000 100000 0\n",
           "error: a coordinate file may expand to at most 4 GiB"},
          {"matrix coordinate real skew-symmetric\n2 2 1\n1 1 5\n", "error: line 3, column 3: the diagonal"},
      });
  expect_markets(int8, {
                           {"matrix array integer skew-symmetric\n2 2\n-128\n",
                            "error: row 2, column 1 of the matrix: the entry's negative"},
                           {"matrix coordinate integer general\n1 1 2\n1 1 100\n1 1 28\n",
                            "error: line 4, column 3: added to an earlier"},
                       });
}

}  // namespace
}  // namespace transom::io

// The parser alone, and above all on damaged input. tests/cli holds whole files against NumPy.
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "io/malformed.hpp"
#include "io/npy/npy.hpp"

namespace transom::io {
namespace {

NpyDType dtype_from(std::string_view descr) { return parse_descr(parse_literal(descr)); }

TEST(PythonLiteral, IsWrittenBackAsPython3) {
  EXPECT_EQ(to_python(parse_literal(R"( [ (u'a\'],', "<f4" ,(2L,3L,)),('b','|S1',(4L,)) , ] )")),
            R"([(u'a\'],', "<f4", (2, 3)), ('b', '|S1', (4,))])");
  EXPECT_EQ(to_python(parse_literal("{'a':((1.5)),'b':()}")), "{'a': 1.5, 'b': ()}");
}

TEST(PythonLiteral, RefusesAllElse) {
  for (char const* text : {"", "(1", "(1 2)", "[,]", "{1}", "'a", "'a\\", "open('x')", "1 1", "1+1", "L"}) {
    EXPECT_THROW(parse_literal(text), Malformed) << text;
  }
  EXPECT_THROW(parse_literal(std::string(1 << 20, '[')), Malformed);
}

TEST(NpyDType, NumbersHaveTheirTypeAndAllElseIsOpaque) {
  EXPECT_EQ(dtype_from("'<f2'").dtype, float16);
  EXPECT_EQ(dtype_from("'>d'").dtype, float64);
  EXPECT_EQ(dtype_from("'b'").dtype, int8);
  EXPECT_EQ(dtype_from("'b1'").dtype, boolean);
  EXPECT_EQ(dtype_from("'uint16'").dtype, uint16);
  EXPECT_EQ(dtype_from("'<U3'").dtype, DType::opaque(12));
  EXPECT_EQ(dtype_from("'<m8[25us]'").dtype, DType::opaque(8));
  EXPECT_EQ(dtype_from("[(('title', 'a'), [('b', '<i2', 3)], (2, 2)), ('', '|V5')]").dtype,
            DType::opaque(29));
  EXPECT_NE(dtype_from("'<i4'").swapped, dtype_from("'>i4'").swapped);
}

TEST(NpyDType, RefusesWhatIsNoFixedSizeDType) {
  for (char const* descr :
       {"''", "'<'", "'<i3'", "'<f4[s]'", "'<M8[x]'", "'S-1'", "'bfloat16'", "'|O'", "4", "[('a',)]",
        "[('a', [('b', 'O')])]", "[('a', '<f8', (4294967296, 4294967296))]"}) {
    EXPECT_THROW(dtype_from(descr), Malformed) << descr;
  }
}

TEST(NpyHeader, RoundTripsAtEveryLengthAroundTheLimitOfVersion1) {
  for (std::size_t length = 65'380; length < 65'520; ++length) {
    NpyDType const element = dtype_from("[('" + std::string(length, 'x') + "', '<f4')]");
    std::string const header = format_npy_header(element, {3, 4});
    EXPECT_EQ(header.size() % 64, 0U);
    EXPECT_EQ(header[npy_magic.size()], header.size() <= 65'536 ? 1 : 2);
    EXPECT_EQ(npy_data_offset(header), header.size());
    EXPECT_TRUE(parse_npy_header(header).element.descr == element.descr);
  }
}

TEST(NpyHeader, DamageGivesAHeaderOrAnErrorAndNoReadOutOfBounds) {
  std::string const good =
      format_npy_header(dtype_from("[(('t', 'a'), '<M8[s]', (2,)), ('é', '>U2')]"), {5, 7});
  constexpr std::string_view syntax = "()[]{},:'\"\\L09- \n\xc3";
  std::mt19937 random(1);
  int refused = 0;
  constexpr int trials = 3000;
  for (int trial = 0; trial < trials; ++trial) {
    // A vector of the exact size, so that AddressSanitizer sees a read past the end.
    std::vector<char> file(good.begin(),
                           trial % 8 == 0 ? good.begin() + 1 + random() % good.size() : good.end());
    for (int edit = 0; edit <= trial % 3; ++edit)
      file[random() % file.size()] = syntax[random() % syntax.size()];
    try {
      NpyHeader const header = parse_npy_header({file.data(), file.size()});
      EXPECT_EQ(parse_npy_header(format_npy_header(header.element, header.shape)).element.descr,
                header.element.descr);
    } catch (Malformed const&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, trials);
}

}  // namespace
}  // namespace transom::io

#include <gtest/gtest.h>

#include <cmath>

#include "expr/parse/vocabulary.hpp"
#include "helpers.hpp"

namespace transom::test {
namespace {

TEST(Parser, FollowsPythonsPrecedence) {
  for (auto const& [text, value] :
       std::initializer_list<std::pair<char const*, std::int64_t>>{{"2 + 3 * 4", 14},
                                                                   {"(2 + 3) * 4", 20},
                                                                   {"20 - 5 - 3", 12},
                                                                   {"2 ** 3 ** 2", 512},
                                                                   {"-2 ** 2", -4},
                                                                   {"2 * -3", -6},
                                                                   {"~2 ** 2", -5},
                                                                   {"- -+3", 3},
                                                                   {"1 << 2 + 1", 8},
                                                                   {"6 & 3 << 1", 6},
                                                                   {"1 | 6 ^ 3 & 5", 7},
                                                                   {"100 // 7 % 4 * 3", 6},
                                                                   {"64 >> 2 >> 1", 8},
                                                                   {"(1 | 2 == 3) + 0", 1},
                                                                   {"-abs(-3).T ** 2", -9},
                                                                   {"1 +\r\n\t2", 3}}) {
    EXPECT_EQ(value_of<std::int64_t>(text), value) << text;
  }
  EXPECT_EQ(value_of<double>("2 ** -1 * 3"), 1.5);
}

TEST(Parser, ReadsPythonsLiterals) {
  EXPECT_EQ(value_of<std::int64_t>("0xfF + 0O17 + 0b1_01 + 1_000 + 00 + 0x_1e+2"), 255 + 15 + 5 + 1000 + 32);
  EXPECT_EQ(value_of<std::uint64_t>("18446744073709551615"), ~std::uint64_t{0});
  EXPECT_EQ(value_of<double>("1. + .5 + 1e2 + 2.5E-1 + 1_0.0_0e+0_1 + 007.0"), 208.75);
  EXPECT_EQ(value_of<double>("1e999"), INFINITY);
  EXPECT_EQ(value_of<double>("1e-999"), 0);
  EXPECT_EQ(value_of<double>("5e-324"), 5e-324);
  EXPECT_EQ(value_of<double>("-np.inf"), -INFINITY);
  EXPECT_EQ(value_of<std::complex<double>>("1 + 2j + .5J"), std::complex(1.0, 2.5));
  EXPECT_TRUE(value_of<bool>("True ^ False"));
  for (char const* const text :
       {"1_", "1__0", "1_.0", "1._0", "0x", "0b2", "0o8", "1e", "1e+", "2x", "1.5.2x", "1jj", "0x1j"}) {
    EXPECT_NE(refusal(text).find("is not a number"), std::string::npos) << refusal(text);
  }
}

TEST(Parser, TakesEverySpellingOfACall) {
  std::int32_t const numbers[] = {1, 2, 3, 4, 5, 6};
  std::vector<Operand> const operands{{"A", view(numbers, {2, 3})}, {"sum", 2}};
  for (char const* const text :
       {"sum(A, 0)", "sum(A, axis=-2,)", "np.sum(A, axis=(0,))", "A.sum(0)", "A.sum(keepdims=True, axis=0)",
        "A.T.sum(1)", "A.mT.sum(-1, keepdims=False)", "transpose(A).sum(1)", "A.transpose(1, 0).sum(1)",
        "A.transpose((1, 0)).sum(1)", "transpose(A, axes=[-1, 0]).sum(1)", "sum(A * sum, 0) // sum",
        "A.min(0) + A.max(0).astype(int)", "A.astype('int8').sum(0)", "A.astype(dtype=np.int16).sum(0)",
        "A.conj().real.sum(0)"}) {
    EXPECT_EQ(values_of<std::int64_t>(text, operands), (std::vector<std::int64_t>{5, 7, 9})) << text;
  }
  EXPECT_EQ(value_of<std::int64_t>("sum(A, axis=None) + A.sum((1, 0))", operands), 42);
}

TEST(Parser, ListsTheOperandsOnceInOrder) {
  Expression const expression("b + sqrt(a) * b.T - sum(_c1, axis=0).astype(float32)");
  EXPECT_EQ(expression.names(), (std::vector<std::string>{"b", "a", "_c1"}));
}

TEST(Parser, PutsACaretUnderEachMistake) {
  // clang-format off
  for (auto const& [text, carets, message] : std::initializer_list<std::array<char const*, 3>>{
      {"A +",
       "   ^", "expected an operand, a number or '(', but the expression ends"},
      {"A * / B",
       "    ^", "expected an operand, a number or '(', not '/'"},
      {"A Bee",
       "  ^^^", "expected an operator, not 'Bee'"},
      {"2 * (A + sqrt(B)",
       "    ^", "this '(' is never closed"},
      {"A + B)",
       "     ^", "this ')' closes nothing"},
      {"0 < A <= 1",
       "      ^^", "comparisons cannot be chained; write (a < b) & (b < c), with the parentheses"},
      {"A > 0 & A < 1",
       "          ^", "comparisons cannot be chained; write (a < b) & (b < c), with the parentheses"},
      {"A and B",
       "  ^^^", "'and' does not work on arrays; write (a < b) & (c < d)"},
      {"(A or B)",
       "   ^^", "'or' does not work on arrays; write (a < b) | (c < d)"},
      {"not A",
       "^^^", "'not' does not work on arrays; write ~(a < b)"},
      {"A += B",
       "   ^", "only a name can be assigned, as in x = x + 1; to compare, write '=='"},
      {"A[0] = 1",
       "     ^", "only a name can be assigned, as in x = x + 1; to compare, write '=='"},
      {"c = A; A + 1; c",
       "       ^^^^^", "only the last statement can be a result; assign this one"},
      {"A[0",
       " ^", "this '[' is never closed"},
      {"A \u2212 B",
       "  ^", "this is the minus sign U+2212; write '-'"},
      {"A + \u03b2",
       "    ^", "unexpected character U+03B2"},
      {"A $ B",
       "  ^", "unexpected character '$'"},
      {"A + 007",
       "    ^^^", "an integer cannot begin with 0; octal is 0o17"},
      {"1 + sqtr(A)",
       "    ^^^^", "unknown function 'sqtr'; did you mean 'sqrt'?"},
      {"A.t",
       "  ^", "unknown attribute 't'; did you mean 'T'?"},
      {"A.strides",
       "  ^^^^^^^", "unknown attribute 'strides'; there are real, imag, T, mT, shape, ndim, size, dtype"},
      {"A.sum",
       "  ^^^", "'sum' is a method; write x.sum(...)"},
      {"A.sqrt()",
       "  ^^^^", "'sqrt' is not a method; write sqrt(x)"},
      {"A.astype(flaot32)",
       "         ^^^^^^^", "unknown dtype 'flaot32'; did you mean 'float32'?"},
      {"A.astype()",
       "         ^", "expected a dtype, such as float32, not ')'"},
      {"float(A)",
       "^^^^^", "'float' is not a function; to cast, write x.astype(float)"},
      {"where(A, B)",
       "          ^", "'where' needs 3 arguments, but has 2"},
      {"sqrt(A, B)",
       "        ^", "too many arguments for 'sqrt'"},
      {"sum(A, 0, 1)",
       "          ^", "too many arguments for 'sum'; write axis=(0, 1) or keepdims=True"},
      {"sum(A, axes=0)",
       "       ^^^^", "'sum' has no keyword 'axes'; did you mean 'axis'?"},
      {"sum(A, 0, axis=1)",
       "          ^^^^", "'axis' is given twice"},
  }) {
    EXPECT_EQ(refusal(text), with_carets("expression", message, text, carets));
  }
  // clang-format on
  EXPECT_EQ(refusal(""), "expression: expected an operand, a number or '(', but the expression ends");
}

TEST(Parser, ReadsStatements) {
  for (char const* const text :
       {"a = 2; b = a + 1; a * b", "\n# Two.\na = 2  # a = 3\r\n\nb = (a +\n 1);\na * b\n",
        "a, b = 2, 3\nc = a * \\\n b", "a = 6\na = -a\n-a", "2\n* 3 # = 6"}) {
    EXPECT_EQ(value_of<std::int64_t>(text), 6) << text;
  }
  EXPECT_EQ(Expression("y = x + 1; x = y * z; x + y").names(), (std::vector<std::string>{"x", "z"}));
  EXPECT_NE(refusal("a = x +\n y\na").find("the line ends"), std::string::npos);
  EXPECT_NE(refusal("a = x\n + y").find("begins a statement of its own"), std::string::npos);
}

TEST(Parser, SuggestsNoFunctionWithAnotherMeaning) {
  for (char const* const name :
       {"log3", "exp10", "sort", "erfc", "sinc", "isin", "svd", "cov", "median", "cumsum", "arccoth",
        "logaddexp2", "nanmedian", "bitwise_nor", "bitwise_xnor", "vsplit"}) {
    EXPECT_TRUE(refusal(std::string(name) + "(x)")
                    .starts_with(fmt::format("expression: unknown function '{}'\n", name)))
        << refusal(std::string(name) + "(x)");
  }
  EXPECT_NE(refusal("concatnate(x)").find("did you mean 'concatenate'?"), std::string::npos);
}

TEST(Parser, KnowsEveryWordThatADefinitionUses) {
  for (expr::Word const& word : expr::all_words()) {
    std::string arguments;
    for (expr::Parameter const& parameter : expr::parameters_of(word))
      arguments += !parameter.preset.empty() ? "" : parameter.name == "dtype" ? "int8," : "x,";
    std::string const text = word.usage == expr::Usage::attribute ? fmt::format("x.{}", word.name)
                             : word.usage == expr::Usage::method
                                 ? fmt::format("x.{}({})", word.name, arguments.substr(2))
                                 : fmt::format("{}({})", word.name, arguments);
    EXPECT_EQ(Expression(text).names(), std::vector<std::string>{"x"}) << text;
  }
}

TEST(Parser, ShowsOnlyTheLineOfTheMistake) {
  EXPECT_EQ(refusal("(A +\r\n\tB $ C\r\n - D)"),
            "expression: unexpected character '$' (line 2)\n   B $ C\n     ^");
}

TEST(Parser, ShowsAWindowOnALongLine) {
  std::string const terms = repeated("A + ", 100);
  EXPECT_EQ(refusal(terms + "$" + terms), "expression: unexpected character '$'\n  ... + " +
                                              repeated("A + ", 8) + "$" + repeated("A + ", 8) + "A ...\n" +
                                              std::string(40, ' ') + "^");
}

TEST(Parser, PrintsNoControlCharacterOrBrokenUtf8) {
  EXPECT_EQ(refusal(std::string_view("A\0\x1b[2J", 6)),
            "expression: unexpected character U+0000\n  A??[2J\n   ^");
  EXPECT_EQ(refusal("A + \xe2\x88"), "expression: the byte 0xE2 is not UTF-8\n  A + ??\n      ^");
}

TEST(Parser, TakesAllThatIsWithinTheLimitsAndNoMore) {
  auto const check = [](auto const& make, int limit, std::string_view words) {
    EXPECT_EQ(refusal(make(limit), {{"k", 1}}), "nothing was thrown") << words;
    for (int const beyond : {limit + 1, 4 * limit}) {
      std::string const message = refusal(make(beyond));
      EXPECT_NE(message.find(words), std::string::npos) << message;
      EXPECT_LT(message.size(), 300);
    }
  };
  check([](int n) { return repeated("(", n) + "k" + repeated(")", n); }, 128, "nest at most 128 deep");
  check([](int n) { return repeated("abs(", n) + "k" + repeated(")", n); }, 128, "nest at most 128 deep");
  check([](int n) { return repeated("-", n) + "k"; }, 128, "nest at most 128 deep");
  check([](int n) { return repeated("k**", n) + "k"; }, 128, "nest at most 128 deep");
  check([](int n) { return "k" + repeated("+k", n); }, 4095, "at most 8192 names, numbers and operations");
  check([](int n) { return "k" + repeated(".T", n); }, 4095, "at most 8192 names, numbers and operations");
  check([](int n) { return "stack([" + repeated("1,", n) + "])"; }, 256, "at most 256 items");
  check([](int n) { return "k" + repeated(" ", n - 1); }, 65536, "the limit is 65536");

  std::string names = "x0";
  for (int count = 1; count < 32; ++count) names += "+x" + std::to_string(count);
  EXPECT_EQ(Expression(names + "+x0").names().size(), 32);
  EXPECT_NE(refusal(names + "+y").find("at most 32 operands"), std::string::npos);
  EXPECT_NE(refusal("transpose(1, (" + repeated("0,", 65) + "))").find("at most 64 axes"), std::string::npos);
}

}  // namespace
}  // namespace transom::test

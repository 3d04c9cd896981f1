// Every float is computed as a double and then rounded, which for one operation gives the same bits. What a
// GPU only approximates is computed in full.
#include <cfenv>
#include <cmath>
#include <limits>

#include "learn/check/ptx/arithmetic.hpp"
#include "math/cast.hpp"

namespace transom::check {
namespace {

using math::scalar::cast;
using E4m3 = math::Minifloat<math::Kind::float8_e4m3fn>;
using E5m2 = math::Minifloat<math::Kind::float8_e5m2>;

constexpr Format single{Format::Kind::ieee, 32};

enum class Rounding { nearest, to_zero, down, up, nearest_away };

struct FloatLimits {
  int fraction_bits;
  int least_exponent;
  double largest;
};

FloatLimits limits_of(Format format) {
  constexpr double largest_single = std::numeric_limits<float>::max();
  if (format.kind == Format::Kind::e4m3) return {3, -6, 448};
  if (format.kind == Format::Kind::e5m2) return {2, -14, 57344};
  if (format.kind == Format::Kind::bfloat) return {7, -126, 0x1.fep127};
  if (format.kind == Format::Kind::tf32) return {10, -126, 0x1.ffcp127};
  if (format.bits == 16) return {10, -14, 65504};
  return format.bits == 32 ? FloatLimits{23, -126, largest_single}
                           : FloatLimits{52, -1022, std::numeric_limits<double>::max()};
}

template <class Real>
Real whole(Real value, Rounding rounding) {
  return rounding == Rounding::nearest   ? std::nearbyint(value)
         : rounding == Rounding::to_zero ? std::trunc(value)
         : rounding == Rounding::down    ? std::floor(value)
         : rounding == Rounding::up      ? std::ceil(value)
                                         : std::round(value);
}

/// A long double holds any integer of 64 bits.
template <class Real>
double rounded(FloatLimits const& limits, Real value, Rounding rounding) {
  if (value == 0 || !std::isfinite(value)) return static_cast<double>(value);
  int const unit = std::max(std::ilogb(value), limits.least_exponent) - limits.fraction_bits;
  auto const near = static_cast<double>(std::scalbn(whole(std::scalbn(value, -unit), rounding), unit));
  if (std::abs(near) <= limits.largest) return near;
  bool const stays_finite =
      rounding == Rounding::to_zero || rounding == (value > 0 ? Rounding::down : Rounding::up);
  return std::copysign(stays_finite ? limits.largest : HUGE_VAL, near);
}

/// The format holds the value exactly.
Word bits_of(Format format, double value) {
  if (format.bits == 64) return std::bit_cast<Word>(value);
  if (std::isnan(value)) return low_bits(format.bits - 1);
  if (format.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (format.bits == 8)
    return format.kind == Format::Kind::e4m3 ? cast<E4m3>(value).bits : cast<E5m2>(value).bits;
  return format.kind == Format::Kind::bfloat ? cast<math::BFloat16>(value).bits
                                             : cast<math::Float16>(value).bits;
}

float single_of(Word bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

/// What an instruction's modifiers do to its sources and its result.
struct Treatment {
  explicit Treatment(Opcode& opcode)
      : rounding(static_cast<Rounding>(std::max(opcode.take_one({"rn", "rz", "rm", "rp", "rna"}), 0))),
        flushes(opcode.take("ftz")),
        saturates(opcode.take("sat")),
        rectifies(opcode.take("relu")),
        stays_finite(opcode.take("satfinite")) {}

  [[nodiscard]] bool is_plain() const {
    return rounding == Rounding::nearest && !flushes && !saturates && !rectifies;
  }

  [[nodiscard]] double flushed(Format format, double value) const {
    bool const is_tiny = flushes && std::abs(value) < std::ldexp(1.0, limits_of(format).least_exponent);
    return is_tiny ? std::copysign(0.0, value) : value;
  }

  [[nodiscard]] Word finished(Format format, double value) const {
    FloatLimits const limits = limits_of(format);
    value = flushed(format, format.bits == 64 ? value : rounded(limits, value, rounding));
    if (saturates) value = value > 0 ? std::min(value, 1.0) : 0;
    if (rectifies && value < 0) value = 0;
    return bits_of(format, stays_finite ? std::clamp(value, -limits.largest, limits.largest) : value);
  }

  Rounding rounding;
  bool flushes;
  bool saturates;
  bool rectifies;
  bool stays_finite;
};

using FloatFunction = double (*)(double, double, double);

/// Not inlined, so that the arithmetic stays between the two changes of mode.
[[gnu::noinline]] double in_mode(Rounding rounding, FloatFunction given, double a, double b, double c) {
  FloatFunction const volatile function = given;
  constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
  if (rounding == Rounding::nearest) return function(a, b, c);
  std::fesetround(modes[static_cast<int>(rounding)]);
  double const result = function(a, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

Compute floatwise(Format type, Treatment treatment, FloatFunction function) {
  return lanewise([=](Word a, Word b, Word c) {
    Word result = 0;
    for (int which = 0; which < type.count; ++which) {
      auto const read = [&](Word bits) { return treatment.flushed(type, decode_float(type, bits, which)); };
      double const exact = in_mode(treatment.rounding, function, read(a), read(b), read(c));
      result |= treatment.finished(type, exact) << which * type.bits;
    }
    return result;
  });
}

/// For the few operations that most of a kernel's time goes in.
template <class Function>
Compute quick_floatwise(Format type, Treatment treatment, Function function) {
  if (type.kind != single.kind || type.bits != 32 || type.count != 1 || !treatment.is_plain())
    return floatwise(type, treatment, function);
  return lanewise([=](Word a, Word b, Word c) {
    float const result = function(single_of(a), single_of(b), single_of(c));
    return std::isnan(result) ? 0x7fffffff : std::bit_cast<std::uint32_t>(result);
  });
}

template <bool IsMaximum, bool KeepsNan>
double extreme(double a, double b, double /*c*/) {
  if (std::isnan(a) || std::isnan(b)) return KeepsNan ? a + b : std::isnan(a) ? b : a;
  return (a == b ? std::signbit(b) : a > b) == IsMaximum ? a : b;
}

template <bool IsMaximum, bool KeepsNan>
double extreme_of_three(double a, double b, double c) {
  return extreme<IsMaximum, KeepsNan>(extreme<IsMaximum, KeepsNan>(a, b, 0), c, 0);
}

template <bool IsMaximum>
FloatFunction extreme_for(bool keeps_nan, std::size_t sources) {
  if (sources == 3) return keeps_nan ? extreme_of_three<IsMaximum, true> : extreme_of_three<IsMaximum, false>;
  return keeps_nan ? extreme<IsMaximum, true> : extreme<IsMaximum, false>;
}

FloatFunction function_named(std::string_view name) {
  // clang-format off
  static constexpr auto functions = std::to_array<std::pair<std::string_view, FloatFunction>>({
      {"div",   [](double a, double b, double) { return a / b; }},
      {"rcp",   [](double a, double, double) { return 1 / a; }},
      {"sqrt",  [](double a, double, double) { return std::sqrt(a); }},
      {"rsqrt", [](double a, double, double) { return 1 / std::sqrt(a); }},
      {"abs",   [](double a, double, double) { return std::abs(a); }},
      {"neg",   [](double a, double, double) { return -a; }},
      {"ex2",   [](double a, double, double) { return std::exp2(a); }},
      {"lg2",   [](double a, double, double) { return std::log2(a); }},
      {"sin",   [](double a, double, double) { return std::sin(a); }},
      {"cos",   [](double a, double, double) { return std::cos(a); }},
      {"tanh",  [](double a, double, double) { return std::tanh(a); }}});
  // clang-format on
  auto const* const found = std::ranges::find(functions, name, &decltype(functions)::value_type::first);
  return found == functions.end() ? nullptr : found->second;
}

Compute classification(Opcode& opcode, Format type) {
  int const wanted = opcode.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (wanted < 0) return {};
  return lanewise([=](Word a) {
    double const value = decode_float(type, a);
    bool const is_tiny = value != 0 && std::abs(value) < std::ldexp(1.0, limits_of(type).least_exponent);
    return std::array{std::isfinite(value),
                      std::isinf(value),
                      !std::isnan(value),
                      std::isnan(value),
                      std::isfinite(value) && !is_tiny,
                      is_tiny}[wanted];
  });
}

long double integer_of(Format type, Word bits) {
  if (type.is_signed()) return static_cast<long double>(static_cast<std::int64_t>(type.extended(bits)));
  return static_cast<long double>(type.extended(bits));
}

Word saturated(Format type, long double value) {
  if (std::isnan(value)) return type.bits == 64 ? Word{1} << 63 : 0;
  Word const most = low_bits(type.bits - (type.is_signed() ? 1 : 0));
  value = std::clamp(value, type.is_signed() ? integer_of(type, ~most) : 0, integer_of(type, most));
  return value < 0 ? static_cast<Word>(static_cast<std::int64_t>(value)) : static_cast<Word>(value);
}

constexpr int less = 1;
constexpr int equal = 2;
constexpr int greater = 4;
constexpr int unordered = 8;

/// The relations for which it is true, or -1.
int relations_in(Opcode& opcode) {
  int const of_unsigned = opcode.take_one({"lo", "ls", "hi", "hs"});
  if (of_unsigned >= 0) return std::array{less, less | equal, greater, greater | equal}[of_unsigned];
  // Each one's place is its set of relations.
  return opcode.take_one(
      {"never", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
}

template <class Number>
int relation_of(Number a, Number b) {
  return a < b ? less : a == b ? equal : a > b ? greater : unordered;
}

}  // namespace

double decode_float(Format format, Word bits, int which) {
  bits >>= which * format.bits;
  if (format.bits == 64) return std::bit_cast<double>(bits);
  if (format.bits == 32) return single_of(bits);
  auto const byte = static_cast<unsigned char>(bits);
  auto const half = static_cast<unsigned short>(bits);
  if (format.bits == 8)
    return format.kind == Format::Kind::e4m3 ? cast<float>(E4m3{byte}) : cast<float>(E5m2{byte});
  return format.kind == Format::Kind::bfloat ? cast<float>(math::BFloat16{half})
                                             : cast<float>(math::Float16{half});
}

Word encode_float(Format format, double value) {
  return bits_of(format, format.bits == 64 ? value : rounded(limits_of(format), value, Rounding::nearest));
}

Compute float_arithmetic(Opcode& opcode, Format type, std::size_t sources) {
  std::string_view const name = opcode.name;
  if (name == "testp") return classification(opcode, type);
  if (name == "copysign")
    return lanewise(
        [size = low_bits(type.bits - 1)](Word sign, Word b) { return (sign & ~size) | (b & size); });
  opcode.take_one({"approx", "full"});
  Treatment const treatment(opcode);
  if (name == "add") return quick_floatwise(type, treatment, [](auto a, auto b, auto) { return a + b; });
  if (name == "sub") return quick_floatwise(type, treatment, [](auto a, auto b, auto) { return a - b; });
  if (name == "mul") return quick_floatwise(type, treatment, [](auto a, auto b, auto) { return a * b; });
  if (name == "fma" || name == "mad")
    return quick_floatwise(type, treatment, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
  FloatFunction const function = name == "max"   ? extreme_for<true>(opcode.take("NaN"), sources)
                                 : name == "min" ? extreme_for<false>(opcode.take("NaN"), sources)
                                                 : function_named(name);
  return function == nullptr ? Compute() : floatwise(type, treatment, function);
}

Compute conversion(Opcode& opcode, Format to, Format from) {
  int const to_whole = opcode.take_one({"rni", "rzi", "rmi", "rpi"});
  Treatment const treatment(opcode);
  if (!from.is_float() && !to.is_float()) {
    if (treatment.saturates) return lanewise([=](Word a) { return saturated(to, integer_of(from, a)); });
    return lanewise([=](Word a) { return to.extended(from.extended(a)); });
  }
  if (!from.is_float()) {
    return lanewise([=](Word a) {
      return treatment.finished(to, rounded(limits_of(to), integer_of(from, a), treatment.rounding));
    });
  }
  auto const read = [=](Word bits, int which) {
    double const given = decode_float(from, bits, which);
    double const value = from.bits == 32 ? treatment.flushed(from, given) : given;
    return to_whole < 0 ? value : whole(value, static_cast<Rounding>(to_whole));
  };
  if (!to.is_float()) return lanewise([=](Word a) { return saturated(to, read(a, 0)); });
  Treatment after = treatment;
  after.flushes &= to.bits == 32;
  return lanewise([=](Word a, Word b) {
    Word const first = after.finished(to, read(a, from.count - 1));
    return to.count == 1 ? first : first << to.bits | after.finished(to, read(from.count == 2 ? a : b, 0));
  });
}

Compute comparison(Opcode& opcode, Format type, std::optional<Format> result, bool negates_third) {
  int const wanted = relations_in(opcode);
  int const join = opcode.take_one({"and", "or", "xor"});
  Treatment const treatment(opcode);
  if (wanted < 0) return {};
  auto const holds = [=](Word a, Word b, int which) {
    auto const real = [&](Word bits) { return treatment.flushed(type, decode_float(type, bits, which)); };
    Word const flip = type.is_signed() ? Word{1} << 63 : 0;
    return (wanted & (type.is_float() ? relation_of(real(a), real(b))
                                      : relation_of(type.extended(a) ^ flip, type.extended(b) ^ flip))) != 0;
  };
  auto const both = [=](Word a, Word b, Word c) {
    auto const joined = [third = ((c & 1) != 0) != negates_third, join](bool truth) {
      return join < 0 ? truth : join == 0 ? truth && third : join == 1 ? truth || third : truth != third;
    };
    bool const first = holds(a, b, 0);
    return std::pair<Word, Word>(joined(first), joined(type.count == 2 ? holds(a, b, 1) : !first));
  };
  if (!result) return lanewise(both);
  int const bits = type.count == 2 ? 16 : result->bits;
  Word const truth = result->is_float() ? encode_float(*result, 1) : low_bits(bits);
  return lanewise([=](Word a, Word b, Word c) {
    auto const [first, second] = both(a, b, c);
    return first * truth | (type.count == 2 ? second * truth << bits : 0);
  });
}

}  // namespace transom::check

#include "learn/check/ptx/arithmetic.hpp"

namespace transom::check {
namespace {

using Wide = __int128;
using Pair = std::pair<Word, Word>;

Wide value_of(Format type, Word bits) {
  return type.is_signed() ? Wide{static_cast<std::int64_t>(type.extended(bits))} : Wide{type.extended(bits)};
}

Word high_half(Format type, Word a, Word b) {
  using Unsigned = unsigned __int128;
  return static_cast<Word>(static_cast<Unsigned>(value_of(type, a)) * value_of(type, b) >> type.bits);
}

Word clamped_to_int32(Wide value) { return static_cast<Word>(std::clamp<Wide>(value, INT32_MIN, INT32_MAX)); }

Word unsigned32(Word value) { return value & 0xffffffff; }

/// `mul` has no third source, which is then 0.
Compute product(Opcode& opcode, Format type) {
  if (opcode.name.ends_with("24")) {
    Format const narrow{type.kind, 24};
    int const shift = opcode.take_one({"lo", "hi"}) == 1 ? 16 : 0;
    return lanewise(
        [=](Word a, Word b, Word c) { return (narrow.extended(a) * narrow.extended(b) >> shift) + c; });
  }
  switch (opcode.take_one({"lo", "wide", "hi"})) {
    case 0:
      return lanewise([](Word a, Word b, Word c) { return a * b + c; });
    case 1:
      return lanewise([=](Word a, Word b, Word c) { return type.extended(a) * type.extended(b) + c; });
    case 2:
      return lanewise([=](Word a, Word b, Word c) { return high_half(type, a, b) + c; });
    default:
      return {};
  }
}

Word picked_bytes(Word a, Word b, Word selector) {
  Word const both = unsigned32(a) | b << 32;
  Word result = 0;
  for (int at = 0; at < 4; ++at, selector >>= 4) {
    Word const byte = both >> 8 * (selector & 7) & 0xff;
    result |= ((selector & 8) == 0 ? byte : (byte >> 7) * 0xff) << 8 * at;
  }
  return result;
}

Word by_truth_table(Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (int row = 0; row < 8; ++row) {
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

Compute shift(Opcode& opcode, Format type) {
  if (opcode.name == "shl")
    return lanewise([](Word a, Word b) { return unsigned32(b) < 64 ? a << (b & 63) : 0; });
  if (opcode.name == "shr") {
    return lanewise([=](Word a, Word b) {
      return static_cast<Word>(value_of(type, a) >> std::min<Word>(unsigned32(b), 64));
    });
  }
  bool const is_left = opcode.take_one({"l", "r"}) == 0;
  bool const wraps = opcode.take_one({"wrap", "clamp"}) == 0;
  return lanewise([=](Word low, Word high, Word count) {
    Word const both = unsigned32(low) | high << 32;
    count = wraps ? count & 31 : std::min<Word>(unsigned32(count), 32);
    return is_left ? both << count >> 32 : both >> count;
  });
}

Compute bit_field(Opcode& opcode, Format type) {
  std::string_view const name = opcode.name;
  Format const plain{Format::Kind::bits, type.bits};
  if (name == "popc") return lanewise([=](Word a) { return std::popcount(plain.extended(a)); });
  if (name == "clz") return lanewise([=](Word a) { return type.bits - std::bit_width(plain.extended(a)); });
  if (name == "brev") {
    return lanewise([=](Word a) {
      Word reversed = 0;
      for (int bit = 0; bit < type.bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
      return reversed;
    });
  }
  if (name == "bfind") {
    return lanewise([=, from_top = opcode.take("shiftamt")](Word a) {
      int const place = static_cast<int>(std::bit_width(plain.extended(value_of(type, a) < 0 ? ~a : a))) - 1;
      return from_top && place >= 0 ? type.bits - 1 - place : place;
    });
  }
  if (name == "bfe") {
    return lanewise([=](Word a, Word start, Word length) {
      auto const field = static_cast<Word>(value_of(type, a) >> std::min<Word>(start & 0xff, 64));
      int const bits = std::min(static_cast<int>(length & 0xff), 64);
      return bits == 0 ? 0 : Format{type.kind, bits}.extended(field);
    });
  }
  if (name == "bmsk" || name == "szext") {
    auto const count = [wraps = opcode.take_one({"wrap", "clamp"}) == 0](Word given) {
      return static_cast<int>(wraps ? given & 31 : std::min<Word>(unsigned32(given), 32));
    };
    if (name == "bmsk")
      return lanewise([=](Word start, Word length) { return low_bits(count(length)) << count(start); });
    return lanewise([=](Word a, Word length) {
      return count(length) == 0 ? 0 : Format{type.kind, count(length)}.extended(a);
    });
  }
  if (name != "bfi") return {};
  return lanewise([](Word field, Word into, Word start, Word length) {
    Word const mask = (start & 0xff) < 64 ? low_bits(static_cast<int>(length & 0xff)) << (start & 63) : 0;
    return (into & ~mask) | (field << (start & 63) & mask);
  });
}

Compute dot_product(Opcode& opcode, Format type) {
  Format const right{opcode.take_format().value_or(type).kind, 8};
  Format const left{type.kind, opcode.name == "dp4a" ? 8 : 16};
  int const skipped = opcode.take_one({"lo", "hi"}) == 1 ? 16 : 0;
  return lanewise([=](Word a, Word b, Word sum) {
    for (int at = 0; at * left.bits < 32; ++at)
      sum += left.extended(a >> at * left.bits) * right.extended(b >> (skipped + at * 8));
    return sum;
  });
}

}  // namespace

Compute integer_arithmetic(Opcode& opcode, Format type) {
  std::string_view const name = opcode.name;
  auto const value = [type](Word bits) { return value_of(type, bits); };
  if ((name == "add" || name == "sub") && opcode.take("sat"))
    return lanewise([=, sign = name == "add" ? 1 : -1](Word a, Word b) {
      return clamped_to_int32(value(a) + sign * value(b));
    });
  if (name == "add") return lanewise([](Word a, Word b) { return a + b; });
  if (name == "sub") return lanewise([](Word a, Word b) { return a - b; });
  if (name == "mul" || name == "mad" || name == "mul24" || name == "mad24") return product(opcode, type);
  // A GPU gives all ones for a division by 0.
  if (name == "div")
    return lanewise(
        [=](Word a, Word b) { return static_cast<Word>(value(b) == 0 ? -1 : value(a) / value(b)); });
  if (name == "rem")
    return lanewise(
        [=](Word a, Word b) { return static_cast<Word>(value(b) == 0 ? -1 : value(a) % value(b)); });
  if (name == "neg") return lanewise([](Word a) { return -a; });
  if (name == "abs") return lanewise([=](Word a) { return value(a) < 0 ? -a : a; });
  if (name == "min") return lanewise([=](Word a, Word b) { return value(a) < value(b) ? a : b; });
  if (name == "max") return lanewise([=](Word a, Word b) { return value(a) > value(b) ? a : b; });
  if (name == "sad")
    return lanewise([=](Word a, Word b, Word c) { return c + (value(a) < value(b) ? b - a : a - b); });
  if (name == "and") return lanewise([](Word a, Word b) { return a & b; });
  if (name == "or") return lanewise([](Word a, Word b) { return a | b; });
  if (name == "xor") return lanewise([](Word a, Word b) { return a ^ b; });
  if (name == "not") return lanewise([](Word a) { return ~a; });
  if (name == "cnot") return lanewise([=](Word a) { return value(a) == 0; });
  if (name == "lop3") return lanewise(by_truth_table);
  if (name == "prmt") return lanewise(picked_bytes);
  if (name == "shl" || name == "shr" || name == "shf") return shift(opcode, type);
  if (name == "dp4a" || name == "dp2a") return dot_product(opcode, type);
  return bit_field(opcode, type);
}

Compute carrying_arithmetic(Opcode& opcode, Format type) {
  Format const plain{Format::Kind::bits, type.bits};
  bool const multiplies = opcode.name.starts_with("mad");
  bool const is_high = multiplies && opcode.take_one({"lo", "hi"}) == 1;
  int const sign = opcode.name.starts_with("sub") ? -1 : 1;
  return lanewise([=](Word a, Word b, Word c, Word carry) {
    Word const first = !multiplies ? a : is_high ? high_half(type, a, b) : a * b;
    Wide const sum = value_of(plain, first) + sign * (value_of(plain, multiplies ? c : b) + (carry & 1));
    return Pair(sum, sum >> type.bits & 1);
  });
}

}  // namespace transom::check

// An opcode's modifiers are taken one by one. Any that is left over makes the instruction unsupported, so
// that none is ever ignored.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "learn/check/ptx/syntax.hpp"

namespace transom::check {

/// A register of one lane. The bits beyond an instruction's type can be anything.
using Word = std::uint64_t;

constexpr Word low_bits(int count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }

struct Format {
  enum class Kind { bits, signed_integer, predicate, ieee, bfloat, tf32, e4m3, e5m2 };

  Kind kind = Kind::bits;
  int bits = 64;
  int count = 1;  ///< Of numbers in a register.

  [[nodiscard]] int bytes() const { return std::max(bits * count / 8, 1); }
  [[nodiscard]] bool is_signed() const { return kind == Kind::signed_integer; }
  [[nodiscard]] bool is_float() const {
    return kind != Kind::bits && !is_signed() && kind != Kind::predicate;
  }
  /// With its sign, or zeros, in the bits beyond it.
  [[nodiscard]] Word extended(Word value) const {
    value <<= 64 - bits;
    return is_signed() ? static_cast<Word>(static_cast<std::int64_t>(value) >> (64 - bits))
                       : value >> (64 - bits);
  }
};

inline std::optional<Format> format_named(std::string_view name) {
  using enum Format::Kind;
  // clang-format off
  static constexpr auto formats = std::to_array<std::pair<std::string_view, Format>>({
      {"b8", {bits, 8}}, {"b16", {bits, 16}}, {"b32", {bits, 32}}, {"b64", {bits, 64}},
      {"u8", {bits, 8}}, {"u16", {bits, 16}}, {"u32", {bits, 32}}, {"u64", {bits, 64}},
      {"s8", {signed_integer, 8}}, {"s16", {signed_integer, 16}}, {"s32", {signed_integer, 32}},
      {"s64", {signed_integer, 64}}, {"pred", {predicate, 1}},
      {"f16", {ieee, 16}}, {"f32", {ieee, 32}}, {"f64", {ieee, 64}}, {"bf16", {bfloat, 16}}, {"tf32", {tf32, 32}},
      {"f16x2", {ieee, 16, 2}}, {"f32x2", {ieee, 32, 2}}, {"bf16x2", {bfloat, 16, 2}},
      {"e4m3x2", {e4m3, 8, 2}}, {"e5m2x2", {e5m2, 8, 2}}});
  // clang-format on
  auto const* const found = std::ranges::find(formats, name, &decltype(formats)::value_type::first);
  return found == formats.end() ? std::nullopt : std::optional(found->second);
}

inline std::optional<Space> space_named(std::string_view name) {
  if (name == "global") return Space::global;
  if (name == "shared" || name == "shared::cta") return Space::shared;
  if (name == "local") return Space::local;
  if (name == "const") return Space::constant;
  if (name == "param" || name == "param::entry" || name == "param::func") return Space::parameter;
  return std::nullopt;
}

class Opcode {
 public:
  explicit Opcode(std::string_view text) : name(text.substr(0, text.find('.'))) {
    for (text.remove_prefix(name.size()); !text.empty(); text.remove_prefix(modifiers_.back().size() + 1))
      modifiers_.push_back(text.substr(1, text.find('.', 1) - 1));
  }

  std::string_view const name;

  bool take(std::string_view modifier) { return std::erase(modifiers_, modifier) != 0; }

  /// The place in the list of the first that it has, or else -1.
  int take_one(std::initializer_list<std::string_view> choices) {
    auto const* const found = std::ranges::find_if(choices, [&](std::string_view one) { return take(one); });
    return found == choices.end() ? -1 : static_cast<int>(found - choices.begin());
  }

  std::optional<Format> take_format() { return take_first(format_named); }
  Space take_space() { return take_first(space_named).value_or(Space::generic); }

  /// Those that say which cache, or which threads, an access is for. Neither changes its result here.
  void drop_hints() {
    std::erase_if(modifiers_,
                  [](std::string_view one) { return one.starts_with("L1") || one.starts_with("L2"); });
    while (take_one({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc", "weak", "cta", "cluster", "gpu", "sys",
                     "gl"}) >= 0) {
    }
  }

  [[nodiscard]] bool is_spent() const { return modifiers_.empty(); }

 private:
  template <class T>
  std::optional<T> take_first(std::optional<T> (*read)(std::string_view)) {
    auto const found =
        std::ranges::find_if(modifiers_, [&](std::string_view one) { return read(one).has_value(); });
    if (found == modifiers_.end()) return std::nullopt;
    std::optional<T> const value = read(*found);
    modifiers_.erase(found);
    return value;
  }

  std::vector<std::string_view> modifiers_;
};

}  // namespace transom::check

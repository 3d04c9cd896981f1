// What the names in an expression stand for: arrays, and numbers whose value may change from call to call.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "transom/view.hpp"

// libstdc++ has two layouts of std::string. With this in its name, a program that was built for the other one
// fails to link, where it would have crashed.
#if defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI
#define TRANSOM_HOLDS_STRINGS __attribute__((abi_tag("cxx11")))
#else
#define TRANSOM_HOLDS_STRINGS
#endif

namespace transom {

/// A number with no dtype of its own, like Python's in NumPy 2: `A * 2.5` is float32 if `A` is. A view of
/// rank 0 is the way to give a number that has a dtype.
using Scalar = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

class Operand {
 public:
  Operand(std::string name, ConstView const& view) : name_(std::move(name)), value_(view) {}
  Operand(std::string name, Scalar scalar) : name_(std::move(name)), value_(scalar) {}

  /// From any of C++'s numbers, which `Scalar` alone would find ambiguous.
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> && sizeof(T) <= 8>>
  Operand(std::string name, T number) : Operand(std::move(name), Scalar(static_cast<Widest<T>>(number))) {}
  template <class T>
  Operand(std::string name, std::complex<T> number)
      : Operand(std::move(name), Scalar(std::complex<double>(number))) {}

  [[nodiscard]] std::string const& name() const noexcept { return name_; }
  /// Null for a scalar.
  [[nodiscard]] ConstView const* view() const noexcept { return std::get_if<ConstView>(&value_); }
  /// Null for a view.
  [[nodiscard]] Scalar const* scalar() const noexcept { return std::get_if<Scalar>(&value_); }

 private:
  template <class T>
  using Widest = std::conditional_t<
      std::is_same_v<T, bool>, bool,
      std::conditional_t<std::is_floating_point_v<T>, double,
                         std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>>;

  std::string name_;
  std::variant<ConstView, Scalar> value_;
};

/// The type of a parameter that takes `{{"A", a}, {"k", 2.5}}`, or a vector, array or span of operands. Like
/// `std::string_view`, it owns nothing: to keep operands in a variable, use a `std::vector<Operand>`.
class TRANSOM_HOLDS_STRINGS Operands {
 public:
  Operands() noexcept = default;
  Operands(std::initializer_list<Operand> list) noexcept : Operands(list.begin(), list.size()) {}
  template <class Range, class = std::enable_if_t<std::is_convertible_v<
                             decltype(std::data(std::declval<Range const&>())), Operand const*>>>
  Operands(Range const& range) noexcept : Operands(std::data(range), std::size(range)) {}

  [[nodiscard]] Operand const* begin() const noexcept { return first_; }
  [[nodiscard]] Operand const* end() const noexcept { return first_ + size_; }

 private:
  Operands(Operand const* first, std::size_t size) noexcept : first_(first), size_(size) {}

  Operand const* first_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace transom

#undef TRANSOM_HOLDS_STRINGS

#pragma once

#include <initializer_list>
#include <optional>
#include <type_traits>

#include "transom/dims.hpp"
#include "transom/export.h"
#include "transom/options.hpp"
#include "transom/view.hpp"

namespace transom {

/// NumPy's `axis`: one such as `0`, a list such as `{1, -1}`, or all the axes that there are.
class Axes {
 public:
  Axes(std::initializer_list<Dims::Value> list) : list_(Dims(list)) {}
  /// One axis, or anything that makes a `Dims`.
  template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_convertible_v<T const&, Dims>>>
  Axes(T const& axes) : list_(Dims{axes}) {}
  static Axes all() { return Axes(std::nullopt); }

  /// Empty for `all()`.
  [[nodiscard]] std::optional<Dims> const& list() const noexcept { return list_; }

 private:
  explicit Axes(std::nullopt_t) {}

  std::optional<Dims> list_;
};

/// Sums `in` over `axes`, as `evaluate` does for "sum(x, axis=...)". In the shape of `out` those axes are
/// either left out, or have size 1 as with NumPy's `keepdims`. Signed integers and bools sum to int64,
/// unsigned ones to uint64, and other dtypes to themselves.
TRANSOM_API void sum(View const& out, ConstView const& in, Axes const& axes = Axes::all(),
                     Options const& options = {});

}  // namespace transom

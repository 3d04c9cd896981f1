// A contraction multiplies arrays whose axes have labels, and sums over the labels that its result lacks. It
// is done a pair at a time.
#pragma once

#include <bitset>

#include "expr/ir/products.hpp"

namespace transom::expr {

inline constexpr std::size_t max_labels = 2 * max_rank;

using LabelSet = std::bitset<max_labels>;
using Labels = std::vector<int>;
using LabelExtents = std::array<std::int64_t, max_labels>;

struct Labelled {
  int node;
  Labels labels;  ///< One for each axis.
};

/// Each step names some of the arrays that are left. Their product goes to the end of the list, as in NumPy.
using Path = std::vector<std::vector<std::size_t>>;

[[nodiscard]] inline LabelSet set_of(Labels const& labels) {
  LabelSet all;
  for (int const label : labels) all.set(label);
  return all;
}

[[nodiscard]] inline double volume_of(LabelSet const& labels, LabelExtents const& extents) {
  double volume = 1;
  for (std::size_t label = 0; label < max_labels; ++label)
    volume *= labels[label] ? static_cast<double>(extents[label]) : 1;
  return volume;
}

/// The best for up to 8 arrays. More are first brought down to that, greedily.
[[nodiscard]] Path cheap_path(std::vector<LabelSet> operands, LabelSet const& result,
                              LabelExtents const& extents);

struct Contraction {
  LabelExtents extents = {};
  Modulus modulus = {};

  /// No label is in one of them twice, or has an
  /// extent below 2. If there is an `order`, the result will be stored with its labels so.
  [[nodiscard]] Labelled pair(GraphBuilder& graph, Labelled a, Labelled b, LabelSet const& kept,
                              Labels const* order) const;

  /// Over all but the labels that are kept.
  [[nodiscard]] Labelled summed(GraphBuilder& graph, Labelled x, LabelSet const& kept) const;
};

/// With its axes in that order, and one of size 1 for each label that it lacks.
int arranged(GraphBuilder& graph, Labelled const& x, Labels const& order);

}  // namespace transom::expr

#include "arrays/result_labels.hpp"

#include <algorithm>

#include "io/malformed.hpp"
#include "io/table/labels.hpp"
#include "os/fail.hpp"

namespace transom::cli {
namespace {

struct LabelledAxis {
  std::int64_t extent = 1;
  std::shared_ptr<io::Labels const> labels = nullptr;
  std::string_view operand = {};  ///< Where the labels come from.
  bool is_row = false;
};
using LabelledAxes = std::vector<LabelledAxis>;

/// An axis that is broadcast pairs with nothing.
LabelledAxis paired(LabelledAxis const& a, LabelledAxis const& b) {
  if (a.extent != b.extent) return a.extent == 1 ? b : a;
  if (!a.labels || !b.labels || a.labels == b.labels) return a.labels ? a : b;
  auto const difference = io::first_difference(*a.labels, *b.labels);
  if (!difference) return a;
  auto const describe = [&](LabelledAxis const& axis, std::string const& label) {
    return fmt::format("{} {} of {} is '{}'", axis.is_row ? "row" : "column", difference->index + 1,
                       axis.operand, io::excerpt(label));
  };
  fail(ErrorCode::invalid_argument,
       "the labels differ: {}, but {}; make them agree, or give --drop-labels to pair by position",
       describe(a, difference->first), describe(b, difference->second));
}

LabelledAxes broadcast_axes(LabelledAxes a, LabelledAxes b) {
  a.insert(a.begin(), std::max(a.size(), b.size()) - a.size(), {});
  b.insert(b.begin(), a.size() - b.size(), {});
  std::ranges::transform(a, b, a.begin(), paired);
  return a;
}

LabelledAxes matmul_axes(LabelledAxes a, LabelledAxes b) {
  auto const take = [](LabelledAxes& axes) {
    LabelledAxis last = axes.back();
    axes.pop_back();
    return last;
  };
  LabelledAxes matrix;
  LabelledAxis const terms = take(a);
  if (!a.empty()) matrix.push_back(take(a));
  if (b.size() > 1) matrix.push_back(take(b));
  paired(terms, take(b));
  LabelledAxes axes = broadcast_axes(a, b);
  axes.insert(axes.end(), matrix.begin(), matrix.end());
  return axes;
}

LabelledAxes axes_after(Subexpressions::Node const& node, std::span<LabelledAxes const> earlier) {
  using enum expr::Syntax::Form;
  if (node.form == matmul) return matmul_axes(earlier[node.arguments[0]], earlier[node.arguments[1]]);
  LabelledAxes given;
  for (int const argument : Subexpressions::arguments_of(node))
    given = broadcast_axes(given, earlier[argument]);
  auto const rank = std::ssize(given);
  auto const from_front = [&](std::int64_t axis) { return axis < 0 ? axis + rank : axis; };
  if (node.form == matrix_transpose) std::swap(given[rank - 2], given[rank - 1]);
  if (node.form != transpose && node.form != reduction) return given;
  LabelledAxes axes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (node.form == transpose) {
      axes.push_back(given[node.axes ? from_front((*node.axes)[axis]) : rank - 1 - axis]);
    } else if (node.axes && std::ranges::count(*node.axes, axis, from_front) == 0) {
      axes.push_back(given[axis]);
    } else if (node.keepdims) {
      axes.emplace_back();
    }
  }
  return axes;
}

}  // namespace

io::AxisLabels labels_of_result(Subexpressions const& parts,
                                std::map<std::string, io::AxisLabels> const& operands) {
  std::vector<LabelledAxes> all;
  for (Subexpressions::Node const& node : parts.syntax().nodes) {
    if (node.form != expr::Syntax::Form::operand) {
      all.push_back(axes_after(node, all));
      continue;
    }
    std::string const& name = parts.syntax().names[node.name];
    auto const found = operands.find(name);
    Dims const shape = parts.shape(static_cast<int>(all.size()));
    all.emplace_back();
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      all.back().push_back(
          {shape[axis], found == operands.end() ? nullptr : found->second[axis], name, axis == 0});
  }
  io::AxisLabels labels;
  for (LabelledAxis const& axis : all.back()) labels.push_back(axis.labels);
  return labels;
}

}  // namespace transom::cli

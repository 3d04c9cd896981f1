#include "arrays/result_labels.hpp"

#include <algorithm>

#include "expr/ir/pairing.hpp"
#include "io/malformed.hpp"
#include "os/fail.hpp"

namespace transom::cli {
namespace {

struct LabelledAxis {
  std::int64_t extent;
  std::shared_ptr<io::Labels const> labels;
  std::string_view operand;
  expr::AxisOrigin origin;

  [[nodiscard]] char const* kind() const { return origin.axis.second == 0 ? "row" : "column"; }

  void check_in_order() const {
    if (!origin.is_rearranged) return;
    fail(ErrorCode::invalid_argument,
         "the {}s of {} have labels, which cannot follow a slice, a reshape or a join; give --drop-labels to "
         "go by position",
         kind(), operand);
  }
};

/// An axis that is broadcast pairs with nothing.
void check_pair(LabelledAxis const& a, LabelledAxis const& b) {
  if (!a.labels || !b.labels) return;
  a.check_in_order();
  b.check_in_order();
  if (a.extent != b.extent || a.labels == b.labels) return;
  auto const difference = io::first_difference(*a.labels, *b.labels);
  if (!difference) return;
  auto const describe = [&](LabelledAxis const& axis, std::string const& label) {
    return fmt::format("{} {} of {} is '{}'", axis.kind(), difference->index + 1, axis.operand,
                       io::excerpt(label));
  };
  fail(ErrorCode::invalid_argument,
       "the labels differ: {}, but {}; make them agree, or give --drop-labels to pair by position",
       describe(a, difference->first), describe(b, difference->second));
}

}  // namespace

io::AxisLabels labels_of_result(Subexpressions const& parts,
                                std::map<std::string, io::AxisLabels> const& operands) {
  auto const axis_of = [&](expr::AxisOrigin const& origin) {
    auto const [number, axis] = origin.axis;
    std::string const& name = parts.syntax().names[number];
    auto const found = operands.find(name);
    return LabelledAxis{std::ranges::find(parts.operands(), name, &Operand::name)->view()->shape()[axis],
                        found == operands.end() ? nullptr : found->second[axis], name, origin};
  };
  expr::AxisPairing const pairing = pair_axes(parts.graph());
  for (auto const& [a, b] : pairing.pairs) check_pair(axis_of(a), axis_of(b));

  io::AxisLabels labels;
  for (std::set<expr::AxisOrigin> const& origins : pairing.outputs[0]) {
    std::int64_t const extent = parts.graph().output(0).shape[labels.size()];
    labels.emplace_back();
    for (expr::AxisOrigin const& origin : origins) {
      LabelledAxis const axis = axis_of(origin);
      if (!axis.labels) continue;
      axis.check_in_order();
      if (!labels.back() && axis.extent == extent) labels.back() = axis.labels;
    }
  }
  return labels;
}

}  // namespace transom::cli

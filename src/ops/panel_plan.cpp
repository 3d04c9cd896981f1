#include "ops/panel_plan.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "portable/arithmetic.hpp"
#include "portable/scalar.hpp"

namespace transom::ops {
namespace {

using expr::Matrices;
using expr::Panel;
using expr::Product;
using portable::divide_up;

/// The extent and its halves. Long ones are multiples of a kernel's tile.
std::vector<std::int64_t> halves(std::int64_t extent) {
  std::vector lengths{extent};
  while (extent > 1) {
    extent = portable::round_up<std::int64_t>(divide_up<std::int64_t>(extent, 2), extent > 256 ? 256 : 1);
    lengths.push_back(extent);
  }
  return lengths;
}

/// In floating point, since a broadcast operand can be of any size.
double panel_bytes(Panel const& size, Matrices const& stack, std::int64_t rows, std::int64_t columns) {
  return static_cast<double>(matrices_in(size, stack)) * static_cast<double>(rows) *
         static_cast<double>(columns) * size_of(stack.type);
}

PanelPlan slots_for(Product const& product, Panel const& size) {
  Panel const all = whole(product);
  auto const slots = [&](Matrices const& stack, std::int64_t Panel::* rows, std::int64_t Panel::* columns) {
    double const bytes = panel_bytes(size, stack, size.*rows, size.*columns);
    return PanelSlots{portable::round_up<std::int64_t>(static_cast<std::int64_t>(std::min(bytes, 1e17)), 256),
                      bytes == panel_bytes(all, stack, all.*rows, all.*columns) ? 1 : 2};
  };
  PanelPlan plan{size,
                 slots(product.a, &Panel::m, &Panel::k),
                 slots(product.b, &Panel::k, &Panel::n),
                 slots(product.out, &Panel::m, &Panel::n),
                 {}};
  if (size.k < product.k)
    plan.sums = {plan.out.bytes * size_of(product.sum_type()) / size_of(product.out.type), 2};
  return plan;
}

/// Roughly, for PCIe 5 and an H100.
double seconds_for(Product const& product, Panel const& size) {
  constexpr double transfer_rate = 3e10;
  double const multiplication_rate = 5e14 / (size_of(product.a.type) * size_of(product.b.type));
  constexpr double panel_time = 1e-4;
  auto const count = [](std::int64_t extent, std::int64_t step) {
    return static_cast<double>(divide_up(extent, step));
  };
  double batches = 1;
  for (std::size_t axis = 0; axis < size.batch.size(); ++axis)
    batches *= count(product.batch[axis], size.batch[axis]);
  double const outputs = batches * count(product.m, size.m) * count(product.n, size.n);
  double const panels = outputs * count(product.k, size.k);
  double const a = panel_bytes(size, product.a, size.m, size.k);
  double const b = panel_bytes(size, product.b, size.k, size.n);
  double const out = panel_bytes(size, product.out, size.m, size.n);
  // A panel that is still there from the step before is not sent again.
  bool const cuts_terms = size.k < product.k;
  double const moved = a * (cuts_terms || size.m < product.m ? panels : batches) +
                       b * (cuts_terms ? panels : batches * count(product.n, size.n)) + out * outputs;
  double const arithmetic =
      out / size_of(product.out.type) * static_cast<double>(size.k) / multiplication_rate;
  // The first panel's transfer and the last one's overlap nothing.
  double const exposed = (a + b + out) / transfer_rate;
  return std::max(moved / transfer_rate + arithmetic, exposed + arithmetic * panels) + panel_time * panels;
}

}  // namespace

PanelPlan plan_panels(Product const& product, std::int64_t memory) {
  PanelPlan best;
  double least = HUGE_VAL;
  auto const consider = [&](Panel const& size) {
    double const seconds = seconds_for(product, size);
    if (seconds >= least) return;
    if (PanelPlan const plan = slots_for(product, size); plan.bytes() <= memory) {
      best = plan;
      least = seconds;
    }
  };
  Panel size = whole(product);
  do {
    consider(size);
  } while (halve_batch(size));
  std::vector const columns = halves(product.n);
  std::vector const terms = halves(product.k);
  for (std::int64_t const m : halves(product.m)) {
    for (std::int64_t const n : columns) {
      for (std::int64_t const k : terms) consider({size.batch, m, n, k});
    }
  }
  return best;
}

}  // namespace transom::ops

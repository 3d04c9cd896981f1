#include "exec/run_step.hpp"

#include <bitset>

#include "core/overlap.hpp"
#include "exec/run_product.hpp"

namespace transom::exec {
namespace {

using InputSet = std::bitset<expr::max_step_inputs>;

template <class Void>
std::size_t bytes_of(BasicView<Void> const& view) {
  return static_cast<std::size_t>(view.size()) * view.dtype().size();
}

LoopNest nest_of(expr::Step const& step, View const& out, std::span<ConstView const> inputs) {
  if (step.reduction) return make_reduction_nest(out, step.reduction->shape, inputs);
  return step.is_copy() ? make_copy_nest(out, inputs[0]) : make_loop_nest(out, inputs);
}

void launch_step(expr::Backend& backend, expr::Step const& step, LoopNest const& nest) {
  if (step.reduction) {
    backend.reduce({step.program, step.scalars, nest, step.reduction->op, step.reduction->output_type});
  } else if (!step.is_copy()) {
    backend.map({step.program, step.scalars, nest});
  } else if (!same_elements(nest.output(), nest.input())) {
    backend.copy(nest);
  }
}

/// Those that the step could overwrite before it has read them.
InputSet endangered_inputs(expr::Step const& step, LoopNest const& nest) {
  InputSet endangered;
  for (std::size_t index = 0; index < step.inputs.size(); ++index) {
    if (!step.reduction && same_elements(nest.output(), nest.input(index))) continue;
    endangered[index] = overlap_between(nest.extents, nest.output(), nest.input(index)) != Overlap::none;
  }
  return endangered;
}

}  // namespace

void run_step(expr::Backend& backend, expr::Temporaries& temporaries, expr::Step const& step, View const& out,
              std::span<ConstView> inputs) {
  if (step.matmul) return run_matmul(backend, temporaries, out, inputs[0], inputs[1], step.matmul->terms);
  InputSet saved;
  auto const save = [&](std::size_t index) {
    ConstView& in = inputs[index];
    View const copy = temporaries.take(in.dtype(), in.shape(), in);
    backend.copy(make_copy_nest(copy, in));
    in = copy;
    saved.set(index);
  };
  bool const must_align = backend.needs_aligned_elements() && !step.is_copy();
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (must_align && !expr::is_aligned(inputs[index])) save(index);
  }

  LoopNest const nest = nest_of(step, out, inputs);
  InputSet const endangered = endangered_inputs(step, nest);
  std::size_t endangered_bytes = 0;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (endangered[index]) endangered_bytes += bytes_of(inputs[index]);
  }

  // Copy whichever is smaller: the row in `a = a - row_of_a`, but the result in `a = a + a.T`.
  if ((must_align && !expr::is_aligned(out)) || endangered_bytes >= bytes_of(out)) {
    View const result = temporaries.take(out.dtype(), out.shape(), out);
    launch_step(backend, step, nest_of(step, result, inputs));
    backend.copy(make_copy_nest(out, result));
    temporaries.give_back(result.data());
  } else if (endangered.any()) {
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (endangered[index]) save(index);
    }
    launch_step(backend, step, nest_of(step, out, inputs));
  } else {
    launch_step(backend, step, nest);
  }

  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (saved[index]) temporaries.give_back(inputs[index].data());
  }
}

}  // namespace transom::exec

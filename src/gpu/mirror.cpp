#include "gpu/mirror.hpp"

#include "gpu/inplace/plan.hpp"

namespace transom::gpu {
namespace {

template <class Visit>
void for_each_launch(Queue const& queue, Squares const& squares, Visit const& visit) {
  for (SquaresLaunch const& launch : plan_squares(squares)) {
    std::visit([&](auto const& work) { visit(queue.kernel(kernel_source(work.constants)), work); }, launch);
  }
}

}  // namespace

void transpose_squares(Queue const& queue, Squares const& squares) {
  for_each_launch(queue, squares, [&](Kernel const& kernel, auto const& work) {
    queue.launch(kernel, {work.blocks, work.threads}, &work.arguments);
  });
}

void prepare(Queue const& queue, Squares const& squares) {
  for_each_launch(queue, squares, [](Kernel const& /*kernel*/, auto const& /*work*/) {});
}

}  // namespace transom::gpu

#include "gpu/plan/product_launches.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "expr/types.hpp"
#include "gpu/plan/product_cost.hpp"
#include "portable/scalar.hpp"

namespace transom::gpu {
namespace {

using namespace portable;
using expr::Matrices;
using expr::Product;

/// Calls `visit(digit, axis)` for the axes of a panel's batch that a kernel goes along.
template <class Visit>
void for_each_digit(Product const& panel, Visit const& visit) {
  int digit = 0;
  for (std::size_t axis = 0; axis < panel.batch.size(); ++axis) {
    if (panel.batch[axis] > 1) visit(digit++, axis);
  }
}

/// The matrices of `stack` that differ. For the output, that is all.
Batch batch_for(Product const& panel, Matrices const& stack) {
  Batch batch{{Divider::by(1), Divider::by(1), Divider::by(1)}};
  for_each_digit(panel, [&](int digit, std::size_t axis) {
    if (stack.batch_strides[axis] != 0) batch.extents[digit] = Divider::by(panel.batch[axis]);
  });
  return batch;
}

Stack stack_for(Product const& panel, Matrices const& matrices) {
  Stack stack{reinterpret_cast<char*>(matrices.data), matrices.row_stride, matrices.column_stride, {}};
  for_each_digit(
      panel, [&](int digit, std::size_t axis) { stack.batch_strides[digit] = matrices.batch_strides[axis]; });
  return stack;
}

/// Whether `columns` words of each row can be moved in aligned vectors of so many.
bool has_vectors(Stack const& stack, Int64 columns, int word, int vector) {
  auto bits = reinterpret_cast<std::uintptr_t>(stack.data) | stack.row_stride;
  for (Int64 const stride : stack.batch_strides) bits |= stride;
  return stack.column_stride == word && columns % vector == 0 && bits % (Int64{word} * vector) == 0;
}

Slices slices_for(Product const& panel, ProductPlan const& plan) {
  return {Divider::by(divide_up(panel.k, plan.slice_terms)), plan.slice_terms,
          panel.batch_size() * panel.m * panel.n * size_of(panel.out.type)};
}

PortableLaunch portable_launch(Product const& panel, ProductPlan const& plan, Type sum) {
  PortableLaunch work{
      .types = {panel.a.type, panel.b.type, sum, panel.out.type},
      .tile = {},
      .arguments = {.out = stack_for(panel, panel.out),
                    .a = stack_for(panel, panel.a),
                    .b = stack_for(panel, panel.b),
                    .batch = batch_for(panel, panel.out),
                    .m = panel.m,
                    .n = panel.n,
                    .k = panel.k,
                    .slices = {},
                    .column_tiles = Divider::by(panel.n),
                    .row_tiles = Divider::by(panel.m),
                    .elements = static_cast<unsigned>(panel.batch_size() * panel.m * panel.n)},
      .blocks = 0};
  ProductArguments& arguments = work.arguments;
  work.blocks = divide_up<unsigned>(arguments.elements, product_threads);
  if (plan.method == ProductMethod::direct) return work;
  work.tile = plan.tile;
  work.tile->out_in_runs = panel.out.column_stride == size_of(panel.out.type) ? 1 : 0;
  arguments.slices = slices_for(panel, plan);
  arguments.column_tiles = Divider::by(divide_up<Int64>(panel.n, plan.tile.columns));
  arguments.row_tiles = Divider::by(divide_up<Int64>(panel.m, plan.tile.rows));
  work.blocks = panel.batch_size() * arguments.slices.count.divisor * arguments.row_tiles.divisor *
                arguments.column_tiles.divisor;
  return work;
}

/// `factor` has the terms as its columns.
SplitLaunch split_launch(Product const& panel, Matrices const& factor, Int64 rows, std::byte* memory,
                         unsigned* summary) {
  int const word = size_of(factor.type);
  Stack const in = stack_for(panel, factor);
  Batch const batch = batch_for(panel, factor);
  auto const term_blocks = divide_up<Int64>(panel.k, plane_side);
  Planes planes{
      {reinterpret_cast<char*>(memory), term_blocks * plane_block_bytes, plane_block_bytes, {}}, 0, summary};
  planes.plane_stride = divide_up<Int64>(rows, plane_side) * planes.stack.row_stride;
  Int64 matrices = 1;
  for (int digit = 0; digit < batch_digits; ++digit) {
    if (batch.extents[digit].divisor > 1)
      planes.stack.batch_strides[digit] = matrices * word * planes.plane_stride;
    matrices *= batch.extents[digit].divisor;
  }

  bool const along_terms = rows == 1 || std::abs(in.column_stride) <= std::abs(in.row_stride);
  int const vector = along_terms ? 16 / word : split_thread_rows(word);
  bool const in_vectors = along_terms
                              ? has_vectors(in, panel.k, word, vector)
                              : has_vectors(stack_for(panel, factor.transposed()), rows, word, vector);
  auto const row_groups = divide_up<Int64>(rows, Int64{32} * split_thread_rows(word));
  return {{word, along_terms ? 1 : 0, in_vectors ? vector : 1},
          {in, planes, batch, rows, panel.k, Divider::by(row_groups), Divider::by(term_blocks)},
          static_cast<unsigned>(matrices * row_groups * term_blocks)};
}

TensorLaunch tensor_launch(Product const& panel, ProductPlan const& plan, int result_bytes,
                           std::array<SplitLaunch, 2> const& splits, bool adds, arch::GpuLimits const& gpu) {
  auto const limb_type = [](Type type) { return LimbType{size_of(type), is_signed(type) ? 1 : 0}; };
  BlockSides const sides = sides_of(plan);
  TensorArguments arguments{.out = stack_for(panel, panel.out),
                            .a = splits[0].arguments.planes,
                            .b = splits[1].arguments.planes,
                            .batch = batch_for(panel, panel.out),
                            .m = panel.m,
                            .n = panel.n,
                            .term_blocks = splits[0].arguments.term_blocks.divisor,
                            .slices = slices_for(panel, plan),
                            .row_tiles = static_cast<unsigned>(divide_up(panel.m, sides.rows)),
                            .column_tiles = static_cast<unsigned>(divide_up(panel.n, sides.columns)),
                            .items = 0,
                            .adds = adds ? 1 : 0};
  arguments.items =
      panel.batch_size() * arguments.slices.count.divisor * arguments.row_tiles * arguments.column_tiles;
  int const word = size_of(panel.out.type);
  unsigned const resident = std::max(gpu.multiprocessors / plan.cluster, 1);
  return {plan.method,
          {limb_type(panel.a.type), limb_type(panel.b.type), result_bytes, word,
           has_vectors(arguments.out, panel.n, word, 2) ? 1 : 0, plan.cluster},
          arguments,
          plan.method == ProductMethod::wgmma ? std::min(arguments.items, resident) * plan.cluster
                                              : arguments.items};
}

/// Dense over the slices and then the output's axes.
ConstView partials_view(Product const& product, ProductPlan const& plan, std::byte* memory) {
  Dims shape{plan.slices};
  for (View const out = product.view_of_out(); std::int64_t const extent : out.shape())
    shape.push_back(extent);
  return {memory, expr::to_dtype(sum_type_of(product)), shape};
}

}  // namespace

void launch_product(Product const& product, ProductPlan const& plan, arch::GpuLimits const& gpu,
                    ProductLauncher& launcher) {
  if (plan.method == ProductMethod::sum) return launcher.reduce(expr::ProductAsSum(product).step());
  ProductScratch const scratch = scratch_of(product, plan);
  std::byte* memory = scratch.bytes == 0 ? nullptr : launcher.scratch(scratch.bytes);
  memory += -reinterpret_cast<std::uintptr_t>(memory) % scratch.partials;
  Type const sum = sum_type_of(product);

  Product target = product;
  std::optional<ConstView> partials;
  if (plan.slices > 1) {
    partials = partials_view(product, plan, memory + scratch.partials);
    target.out = expr::matrices_of(*partials);
  }
  for_each_panel(target, plan.panel, [&](Product const& panel, expr::Panel const& corner) {
    if (!uses_planes(plan.method)) return launcher.launch(portable_launch(panel, plan, sum));
    auto* const summaries = reinterpret_cast<unsigned*>(memory);
    std::array const splits{
        split_launch(panel, panel.a, panel.m, memory + scratch.a_planes, summaries),
        split_launch(panel, panel.b.transposed(), panel.n, memory + scratch.b_planes, summaries + 1)};
    if (splits[0].split.word > 1 || splits[1].split.word > 1) launcher.clear(memory, 2 * sizeof(unsigned));
    for (SplitLaunch const& split : splits) launcher.launch(split);
    launcher.launch(tensor_launch(panel, plan, size_of(product.out.type), splits, corner.k > 0, gpu));
  });
  if (!partials) return;
  expr::Program const identity{{{.op = Op::input, .type = sum}}};
  launcher.reduce({identity,
                   {},
                   make_reduction_nest(product.view_of_out(), partials->shape(), {&*partials, 1}),
                   Op::add,
                   product.out.type});
}

}  // namespace transom::gpu

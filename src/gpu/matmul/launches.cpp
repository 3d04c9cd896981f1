#include "gpu/matmul/launches.hpp"
#include <algorithm>
#include <array>
#include <cstdlib>
#include "core/dtypes.hpp"
#include "expr/ir/products.hpp"
#include "gpu/matmul/cost.hpp"
#include "math/value.hpp"

namespace transom::gpu {
namespace {

using namespace kernels;
using expr::Matmul;
using expr::Matrices;

/// Calls `visit(digit, axis)` for the axes of a panel's batch that a kernel goes along.
template <class Visit>
void for_each_digit(Matmul const& panel, Visit const& visit) {
  int digit = 0;
  for (std::size_t axis = 0; axis < panel.batch.size(); ++axis) {
    if (panel.batch[axis] > 1) visit(digit++, axis);
  }
}

/// The matrices of `stack` that differ. For the output, that is all.
Batch batch_for(Matmul const& panel, Matrices const& stack) {
  Batch batch{{FastDivmod::by(1), FastDivmod::by(1), FastDivmod::by(1)}};
  for_each_digit(panel, [&](int digit, std::size_t axis) {
    if (stack.batch_strides[axis] != 0) batch.extents[digit] = FastDivmod::by(panel.batch[axis]);
  });
  return batch;
}

Stack stack_for(Matmul const& panel, Matrices const& matrices) {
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

SplitK split_k_for(Matmul const& panel, MatmulPlan const& plan) {
  return {FastDivmod::by(divide_up(panel.k, plan.k_per_split)), plan.k_per_split,
          panel.batch_size() * panel.m * panel.n * size_of(panel.out.type)};
}

PortableLaunch portable_launch(Matmul const& panel, MatmulPlan const& plan, Type sum) {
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
                    .k_splits = {},
                    .column_tiles = FastDivmod::by(panel.n),
                    .row_tiles = FastDivmod::by(panel.m),
                    .elements = static_cast<unsigned>(panel.batch_size() * panel.m * panel.n)},
      .blocks = 0};
  MatmulArguments& arguments = work.arguments;
  work.blocks = divide_up<unsigned>(arguments.elements, matmul_threads);
  if (plan.method == MatmulMethod::direct) return work;
  work.tile = plan.tile;
  work.tile->out_in_runs = panel.out.column_stride == size_of(panel.out.type) ? 1 : 0;
  arguments.k_splits = split_k_for(panel, plan);
  arguments.column_tiles = FastDivmod::by(divide_up<Int64>(panel.n, plan.tile.columns));
  arguments.row_tiles = FastDivmod::by(divide_up<Int64>(panel.m, plan.tile.rows));
  work.blocks = panel.batch_size() * arguments.k_splits.count.divisor * arguments.row_tiles.divisor *
                arguments.column_tiles.divisor;
  return work;
}

LimbType limb_type(Type type) { return {size_of(type), is_signed(type) ? 1 : 0}; }

/// The columns of `factor` are K.
SplitLaunch split_launch(Matmul const& panel, Matrices const& factor, Int64 rows, int count,
                         std::byte* memory, unsigned* summary) {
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
      planes.stack.batch_strides[digit] = matrices * count * planes.plane_stride;
    matrices *= batch.extents[digit].divisor;
  }

  bool const along_k = rows == 1 || std::abs(in.column_stride) <= std::abs(in.row_stride);
  int const vector = along_k ? 16 / word : split_thread_rows(word);
  bool const in_vectors = along_k ? has_vectors(in, panel.k, word, vector)
                                  : has_vectors(stack_for(panel, factor.transposed()), rows, word, vector);
  auto const row_groups = divide_up<Int64>(rows, Int64{32} * split_thread_rows(word));
  SplitLaunch work{{word, along_k ? 1 : 0, in_vectors ? vector : 1}, {}};
  SplitArguments& arguments = work.arguments;
  arguments.in = in;
  arguments.planes = planes;
  arguments.batch = batch;
  arguments.rows = rows;
  arguments.terms = panel.k;
  arguments.row_groups = FastDivmod::by(row_groups);
  arguments.term_blocks = FastDivmod::by(term_blocks);
  arguments.groups = arguments.blocks = matrices * row_groups * term_blocks;
  arguments.choice = {summary, {}, {}, Choice::always_limbs};
  arguments.count = count;
  return work;
}

TensorLaunch tensor_launch(Matmul const& panel, MatmulPlan const& plan, int result_bytes,
                           std::array<SplitLaunch, 2> const& splits, SplitK const& parts,
                           Choice const& choice, arch::GpuLimits const& gpu) {
  BlockSides const sides = sides_of(plan);
  TensorArguments arguments{.out = stack_for(panel, panel.out),
                            .a = splits[0].arguments.planes,
                            .b = splits[1].arguments.planes,
                            .batch = batch_for(panel, panel.out),
                            .m = panel.m,
                            .n = panel.n,
                            .term_blocks = splits[0].arguments.term_blocks.divisor,
                            .k_splits = parts,
                            .row_tiles = static_cast<unsigned>(divide_up(panel.m, sides.rows)),
                            .column_tiles = static_cast<unsigned>(divide_up(panel.n, sides.columns)),
                            .items = 0,
                            .adds = 0,
                            .choice = choice,
                            .moduli = {}};
  arguments.items =
      panel.batch_size() * arguments.k_splits.count.divisor * arguments.row_tiles * arguments.column_tiles;
  int const word = size_of(panel.out.type);
  unsigned const resident = std::max(gpu.multiprocessors / plan.cluster, 1);
  return {plan.method,
          {limb_type(panel.a.type), limb_type(panel.b.type), result_bytes, word,
           has_vectors(arguments.out, panel.n, word, 2) ? 1 : 0, plan.cluster},
          arguments,
          plan.method == MatmulMethod::wgmma ? std::min(arguments.items, resident) * plan.cluster
                                             : arguments.items};
}

/// The launches of the scheme by residues.
class ResidueLaunches {
 public:
  /// The scratch begins with the summaries.
  ResidueLaunches(Matmul const& matmul, MatmulPlan const& plan, std::byte* memory, arch::GpuLimits const& gpu)
      : plan_(plan.residues.value()),
        products_(tensor_plan(plan_, plan.method)),
        scratch_(scratch_of(matmul, plan_)),
        memory_(memory),
        gpu_(gpu),
        moduli_(expr::small_moduli(largest_term(matmul) * static_cast<double>(plan_.panel.k))),
        modulus_(matmul.modulo.modulus != 0 ? matmul.modulo.modulus : wrapping),
        choice_{reinterpret_cast<unsigned*>(memory), limb_type(matmul.a.type), limb_type(matmul.b.type),
                plan_.most_pairs} {}

  [[nodiscard]] Choice const& choice() const { return choice_; }

  void launch(Matmul const& matmul, bool adds, MatmulLauncher& launcher) const {
    std::optional<expr::Panel> last;
    for_each_panel(matmul, plan_.panel, [&](Matmul const& panel, expr::Panel const& corner) {
      std::array const splits{split(panel, panel.a, panel.m, scratch_.a_planes),
                              split(panel, panel.b.transposed(), panel.n, scratch_.b_planes)};
      bool const has_moved = !last || corner.k != last->k || corner.batch != last->batch;
      if (has_moved || corner.m != last->m) launcher.launch(splits[0]);
      if (has_moved || corner.n != last->n) launcher.launch(splits[1]);
      last = corner;
      JoinLaunch const joining = join(panel, adds || corner.k > 0);
      launcher.launch(multiply(panel, splits, joining.arguments));
      launcher.launch(joining);
    });
  }

 private:
  static constexpr expr::Integer wrapping = expr::Integer{1} << 64;

  [[nodiscard]] int count() const { return static_cast<int>(moduli_.size()); }

  /// Blocks that may have nothing to do should be few. Each takes as many turns.
  [[nodiscard]] unsigned blocks_for(unsigned turns) const {
    if (choice_.most_pairs == Choice::always_residues) return turns;
    return divide_up(turns, divide_up<unsigned>(turns, 24 * gpu_.multiprocessors));
  }

  [[nodiscard]] SplitLaunch split(Matmul const& panel, Matrices const& factor, Int64 rows,
                                  std::int64_t place) const {
    SplitLaunch work =
        split_launch(panel, factor, rows, count(), memory_ + place, reinterpret_cast<unsigned*>(memory_));
    work.scheme = Scheme::residues;
    SplitArguments& arguments = work.arguments;
    arguments.choice = choice_;
    arguments.blocks = blocks_for(arguments.groups);
    // The upper half of uint64 is moved down by a multiple of the modulus, so that it is an int64.
    if (factor.type == Type::uint64) arguments.excess = static_cast<Uint64>(wrapping % modulus_);
    if (is_signed(factor.type) || factor.type == Type::uint64)
      arguments.sign = Uint64{1} << (8 * work.split.word - 1);
    for (int at = 0; unsigned const value : moduli_) {
      SmallModulus& small = arguments.moduli[at++];
      small = {value,
               static_cast<unsigned>((Uint64{1} << 32) / value + 1),
               {},
               value - static_cast<unsigned>(arguments.sign % value)};
      for (int byte = 0; byte < 8; ++byte)
        small.byte_weights[byte / 4] |= (Uint64{1} << 8 * byte) % value << byte % 4 * 8;
    }
    return work;
  }

  [[nodiscard]] TensorLaunch multiply(Matmul panel, std::array<SplitLaunch, 2> const& splits,
                                      JoinArguments const& joining) const {
    panel.a.type = panel.b.type = panel.out.type = Type::uint8;
    SplitK const parts{FastDivmod::by(count()), 0, joining.plane_stride};
    TensorLaunch work = tensor_launch(panel, products_, 1, splits, parts, choice_, gpu_);
    work.scheme = Scheme::residues;
    work.shape.in_pairs = 0;
    Stack& out = work.arguments.out;
    out = {reinterpret_cast<char*>(memory_ + scratch_.partials),
           Int64{joining.patches_across.divisor} * patch_bytes,
           patch_bytes,
           {}};
    Int64 stride = out.row_stride * joining.patches_down.divisor;
    for (int digit = 0; digit < batch_digits; stride *= joining.batch.extents[digit++].divisor)
      out.batch_strides[digit] = stride;
    std::ranges::copy(moduli_, work.arguments.moduli);
    return work;
  }

  [[nodiscard]] JoinLaunch join(Matmul const& panel, bool adds) const {
    auto const across = divide_up<Int64>(panel.n, patch_columns);
    auto const down = divide_up<Int64>(panel.m, patch_rows);
    auto const patches = static_cast<unsigned>(panel.batch_size() * across * down);
    JoinArguments arguments{
        .out = stack_for(panel, panel.out),
        .residues = reinterpret_cast<char*>(memory_ + scratch_.partials),
        .plane_stride = Int64{patches} * patch_bytes,
        .batch = batch_for(panel, panel.out),
        .m = panel.m,
        .n = panel.n,
        .patches_across = FastDivmod::by(across),
        .patches_down = FastDivmod::by(down),
        .patches = patches,
        .blocks = blocks_for(divide_up<unsigned>(patches, matmul_threads * 4 / patch_bytes)),
        .adds = adds ? 1 : 0,
        .choice = choice_,
        .modulus = static_cast<Uint64>(modulus_),
        .reciprocal = 1 / static_cast<float>(modulus_),
        .minus_product =
            static_cast<Uint64>((modulus_ - expr::product_without(moduli_, 0, modulus_)) % modulus_),
        .weights = {}};
    for (int at = 0; int const own : moduli_) {
      int const inverse = expr::inverse_of_others(moduli_, own);
      arguments.weights[at++] = {
          static_cast<Uint64>(expr::product_without(moduli_, own, modulus_) * inverse % modulus_),
          static_cast<unsigned>(((inverse << fraction_bits) + own / 2) / own)};
    }
    int const word = size_of(panel.out.type);
    return {
        {count(), word, has_vectors(arguments.out, panel.n, word, 2) ? 1 : 0, modulus_ == wrapping ? 1 : 0},
        arguments};
  }

  ResiduePlan plan_;
  MatmulPlan products_;
  MatmulScratch scratch_;
  std::byte* memory_;
  arch::GpuLimits const& gpu_;
  std::vector<int> moduli_;
  expr::Integer modulus_;
  Choice choice_;
};

/// Dense over the parts of split-K and then the output's axes.
ConstView partials_view(Matmul const& matmul, MatmulPlan const& plan, std::byte* memory) {
  Dims shape{plan.k_splits};
  for (View const out = matmul.view_of_out(); std::int64_t const extent : out.shape())
    shape.push_back(extent);
  return {memory, to_dtype(sum_type_of(matmul)), shape};
}

}  // namespace

void launch_matmul(Matmul const& matmul, MatmulPlan const& plan, arch::GpuLimits const& gpu,
                   MatmulLauncher& launcher) {
  if (plan.method == MatmulMethod::sum) return launcher.reduce(expr::MatmulAsSum(matmul).step());
  MatmulScratch const scratch = scratch_of(matmul, plan);
  std::byte* memory = scratch.bytes == 0 ? nullptr : launcher.scratch(scratch.bytes);
  memory += -reinterpret_cast<std::uintptr_t>(memory) % scratch.partials;
  Type const sum = sum_type_of(matmul);

  Matmul target = matmul;
  std::optional<ConstView> partials;
  if (plan.k_splits > 1) {
    partials = partials_view(matmul, plan, memory + scratch.partials);
    target.out = expr::matrices_of(*partials);
  }
  std::optional<ResidueLaunches> residues;
  if (plan.residues) residues.emplace(matmul, plan, memory, gpu);
  for_each_panel(target, plan.panel, [&](Matmul const& panel, expr::Panel const& corner) {
    if (residues && matmul.modulo.modulus != 0) return residues->launch(panel, corner.k > 0, launcher);
    if (!uses_planes(plan.method)) return launcher.launch(portable_launch(panel, plan, sum));
    auto* const summaries = reinterpret_cast<unsigned*>(memory);
    std::array const splits{
        split_launch(panel, panel.a, panel.m, size_of(panel.a.type), memory + scratch.a_planes, summaries),
        split_launch(panel, panel.b.transposed(), panel.n, size_of(panel.b.type), memory + scratch.b_planes,
                     summaries + 1)};
    if (splits[0].split.word > 1 || splits[1].split.word > 1) launcher.clear(memory, 2 * sizeof(unsigned));
    for (SplitLaunch const& split : splits) launcher.launch(split);
    TensorLaunch work = tensor_launch(panel, plan, size_of(matmul.out.type), splits, split_k_for(panel, plan),
                                      residues ? residues->choice() : splits[0].arguments.choice, gpu);
    work.arguments.adds = corner.k > 0 ? 1 : 0;
    launcher.launch(work);
    if (residues) residues->launch(panel, corner.k > 0, launcher);
  });
  if (!partials) return;
  expr::Program const identity{{{.op = Op::input, .type = sum}}};
  launcher.reduce({identity,
                   {},
                   make_reduction_nest(matmul.view_of_out(), partials->shape(), {&*partials, 1}),
                   Reduce::sum,
                   matmul.out.type});
}

}  // namespace transom::gpu

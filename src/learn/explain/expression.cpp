#include "learn/explain/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "exec/evaluate.hpp"
#include "gpu/matmul/cost.hpp"
#include "gpu/matmul/launches.hpp"
#include "gpu/matmul/plan.hpp"
#include "gpu/planner.hpp"
#include "gpu/tile/staging.hpp"
#include "learn/emulator/backend.hpp"
#include "learn/explain/reasons.hpp"
#include "os/fail.hpp"

namespace transom::explain {
namespace {

class ExplainingBackend final : public gpu::Planner {
 public:
  ExplainingBackend(Explanation& explanation, Inspector& inspector)
      : Planner(inspector.gpu()),
        explanation_(explanation),
        inspector_(inspector),
        phantoms_(static_cast<int>(explanation.arrays.size())) {}

  std::byte* scratch(std::size_t bytes) override {
    if (std::cmp_greater(bytes, max_phantom_bytes))
      fail(ErrorCode::invalid_argument, "explain: a temporary would have more than 2^51 bytes");
    return phantom(phantoms_++);
  }

  void copy(LoopNest const& nest) override {
    pieces_ = 0;
    Planner::copy(nest);
    explanation_.steps.back().launches = pieces_;
  }

  void multiply(expr::Matmul const& matmul) override {
    // The vendor's kernels cannot be seen, so those that serve without them are shown as well.
    if (gpu::plan_blas(matmul)) {
      explanation_.steps.push_back({.kernel = "BLAS",
                                    .why = "floats go to the vendor's library if it is installed; what "
                                           "follows runs only if it is not"});
    }
    Planner::multiply(matmul);
  }

 private:
  using Planner::plan;

  gpu::MatmulPlan plan(expr::Matmul const& matmul) override {
    gpu::MatmulPlan const chosen = gpu::plan_matmul(matmul, limits(), scratch_limit);
    if (std::int64_t const panels = panel_count(matmul, chosen.panel); panels > most_panels) {
      fail(ErrorCode::invalid_argument,
           "explain: the product would go in {} panels, and at most {} are followed; give smaller operands",
           panels, most_panels);
    }
    matmul_reason_ = reason_for(matmul, chosen, limits(), scratch_limit);
    return chosen;
  }

  void take(gpu::Launch const& launch, LoopNest const* nest) override {
    std::visit([&](auto const& work) { explain(work, nest); }, launch);
  }

  void explain(gpu::Memset const& /*fill*/, LoopNest const* /*nest*/) {}

  void explain(gpu::Memcpy const& /*copy*/, LoopNest const* /*nest*/) {
    ++pieces_;
    explanation_.steps.push_back(
        {.kernel = "memcpy", .why = "both sides are contiguous, and in the same order"});
  }

  template <class Work>
  void explain(Work const& work, LoopNest const* nest) {
    // A copy that is too long for one launch goes in pieces, for which the first can stand.
    if (++pieces_ > 1 && std::is_same_v<Work, gpu::DirectPlan>) return;
    gpu::KernelCall const call = kernel_call(work, limits());
    LaunchReport step{.kernel = call.name,
                      .why = {},
                      .nest = nest != nullptr ? std::optional(*nest) : std::nullopt,
                      .grid = {call.shape.blocks},
                      .block = {call.shape.threads},
                      .shared_bytes = call.shape.shared_bytes,
                      .source = call.source(),
                      .target_suffix = call.target_suffix};
    describe(work, step);

    // A large matmul makes the same few launches for each of its panels.
    std::vector<LaunchReport>& steps = explanation_.steps;
    auto const twin = std::ranges::find_if(steps, [&](LaunchReport const& other) {
      return !step.nest && other.source == step.source && other.why == step.why &&
             other.grid.x == step.grid.x;
    });
    if (twin != steps.end()) {
      ++twin->launches;
      return;
    }
    inspector_.inspect(step, [&] { emulator::run(work, 1); });
    if constexpr (std::is_same_v<Work, gpu::TensorLaunch>) count_stages(work, step);
    steps.push_back(std::move(step));
  }

  // What only a kernel's own family can say of it.

  static void describe(gpu::DirectPlan const& work, LaunchReport& step) {
    step.why = reason_for(work, *step.nest);
  }

  static void describe(gpu::PiecesPlan const& work, LaunchReport& step) {
    step.why = fmt::format("{} pieces are copied side by side, and none has to turn", work.count);
  }

  static void describe(gpu::TilePlan const& work, LaunchReport& step) {
    describe_tile(work.tile, step);
    step.why =
        work.tile.walks[0].order[0] != work.tile.walks[1].order[0]
            ? "the input and the result are contiguous along different axes, so a tile turns in shared memory"
            : "the runs of the input and the result are short or aligned differently, so a tile gathers them "
              "in shared memory";
  }

  static void describe(gpu::ProgramLaunch const& work, LaunchReport& step) {
    describe_tile(work.plan.tile, step);
    step.why = reason_for(work.plan, work.body);
  }

  static void describe(gpu::IndicesLaunch const& /*work*/, LaunchReport& step) {
    step.why = "a small table numbers the terms of a reduction";
  }

  template <class Constants, class Arguments>
  static void describe(gpu::SquaresLaunchOf<Constants, Arguments> const& /*work*/, LaunchReport& step) {
    step.why = "elements change places across the diagonal";
  }

  void describe(gpu::PortableLaunch const& work, LaunchReport& step) const {
    step.why = matmul_reason_;
    if (auto const& tile = work.tile) {
      step.tile = fmt::format("{} x {} results and {} terms; a thread has {} x {}", tile->rows, tile->columns,
                              tile->depth, tile->thread_rows, tile->thread_columns);
      step.shared_bytes = kernels::shared_bytes(*tile, size_of(work.types.sum));
    }
  }

  void describe(gpu::SplitLaunch const& work, LaunchReport& step) const {
    step.why = fmt::format(
        "tensor cores multiply bytes, so {} is rewritten as {} of them, with its terms side by side",
        explanation_.name_of(phantom_at(work.arguments.in.data)),
        work.arguments.count == 1 ? "a plane" : fmt::format("{} planes", work.arguments.count));
    if (work.scheme == gpu::Scheme::residues)
      step.why += "; each has its residues modulo a number of up to 256";
    step.why += condition_for(work.arguments.choice, work.scheme);
  }

  static void describe(gpu::JoinLaunch const& work, LaunchReport& step) {
    step.why = fmt::format("the Chinese remainder theorem gives each sum from its {} residues{}",
                           work.join.count, condition_for(work.arguments.choice, gpu::Scheme::residues));
  }

  static std::string condition_for(kernels::Choice const& choice, gpu::Scheme scheme) {
    if (choice.most_pairs == kernels::Choice::always_limbs ||
        choice.most_pairs == kernels::Choice::always_residues)
      return "";
    return fmt::format("; it ends at once {} the values need over {} products of limbs",
                       scheme == gpu::Scheme::limbs ? "if" : "unless", choice.most_pairs);
  }

  void describe(gpu::TensorLaunch const& work, LaunchReport& step) const {
    gpu::BlockSides const sides = gpu::sides_of({.method = work.method});
    step.why = matmul_reason_ + condition_for(work.arguments.choice, work.scheme);
    step.tile = fmt::format("{} x {} results and {} terms", sides.rows, sides.columns, kernels::plane_side);
    step.untraced = describe_plane_traffic(limits());
  }

  /// Whole stages are in flight, by copies that no thread makes.
  static void count_stages(gpu::TensorLaunch const& work, LaunchReport& step) {
    gpu::BlockSides const sides = gpu::sides_of({.method = work.method});
    int const stages = work.method == gpu::MatmulMethod::wgmma ? kernels::wgmma_stages : kernels::mma_stages;
    step.bytes_in_flight = step.filled / step.occupancy.occupancy * step.occupancy.blocks_per_sm *
                           (stages - 1) * (sides.rows + sides.columns) * kernels::plane_side;
  }

  static void describe_tile(kernels::Tile const& planned, LaunchReport& step) {
    kernels::Tile const tile = gpu::with_staging(planned);
    step.tile = describe_box(tile);
    step.shared_bytes = tile.shared_bytes;
    for (int operand = 0; operand < tile.operand_count; ++operand)
      step.walks.push_back(describe_walk(tile, operand));
  }

  static constexpr std::int64_t most_panels = 1 << 16;
  /// What a GPU of 80 GB allows a matmul unless it is told otherwise.
  static constexpr std::int64_t scratch_limit = 2'500'000'000;

  Explanation& explanation_;
  Inspector& inspector_;
  int phantoms_;
  std::int64_t pieces_ = 0;
  std::string matmul_reason_;
};

}  // namespace

Explanation explain_expression(Expression const& expression, std::span<Operand const> operands,
                               Options const& options, Inspector& inspector) {
  std::vector<Expression::Result> const results = expression.results(operands, options);
  std::vector<View> outputs{{phantom(0), results[0].dtype, results[0].shape}};
  Explanation explanation = begin_explanation(outputs[0], operands);
  for (auto const& [shape, dtype] : std::span(results).subspan(1)) {
    outputs.emplace_back(phantom(static_cast<int>(explanation.arrays.size())), dtype, shape);
    explanation.add(fmt::format("result {}", outputs.size()), outputs.back());
  }
  ExplainingBackend backend(explanation, inspector);
  exec::evaluate_with(backend, outputs, expression, operands, options);
  return explanation;
}

}  // namespace transom::explain

#include "learn/explain/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "exec/evaluate.hpp"
#include "gpu/matmul/cost.hpp"
#include "gpu/matmul/launches.hpp"
#include "gpu/matmul/plan.hpp"
#include "gpu/tile/source.hpp"
#include "gpu/tile/staging.hpp"
#include "learn/emulator/backend.hpp"
#include "learn/explain/reasons.hpp"
#include "os/fail.hpp"

namespace transom::explain {
namespace {

class ExplainingBackend final : public emulator::Backend {
 public:
  ExplainingBackend(Explanation& explanation, Inspector& inspector)
      : Backend(1, inspector.gpu()),
        explanation_(explanation),
        inspector_(inspector),
        phantoms_(static_cast<int>(explanation.arrays.size())) {}

  std::byte* scratch(std::size_t bytes) override {
    if (std::cmp_greater(bytes, emulator::max_phantom_bytes))
      fail(ErrorCode::invalid_argument, "explain: a temporary would have more than 2^51 bytes");
    return emulator::phantom(phantoms_++);
  }

  void copy(LoopNest const& nest) override {
    if (nest.rank() == 0) {
      explanation_.steps.push_back(
          {.kernel = "memcpy", .why = "both sides are contiguous, and in the same order"});
      return;
    }
    // A copy that is too long for one launch goes in pieces, for which the first can stand.
    std::vector<gpu::CopyPlan> const pieces = gpu::plan_copy(nest, limits());
    launch(pieces.front(), nest);
    explanation_.steps.back().launches = std::ssize(pieces);
  }

  void multiply(expr::Matmul const& matmul) override {
    // The vendor's kernels cannot be seen, so those that serve without them are shown as well.
    if (gpu::plan_blas(matmul)) {
      explanation_.steps.push_back({.kernel = "BLAS",
                                    .why = "floats go to the vendor's library if it is installed; what "
                                           "follows runs only if it is not"});
    }
    Backend::multiply(matmul);
  }

 private:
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

  void clear(std::byte* /*data*/, std::size_t /*bytes*/) override {}

  void launch(gpu::CopyPlan const& chosen, LoopNest const& nest) override {
    LaunchReport step;
    if (auto const* const direct = std::get_if<gpu::DirectPlan>(&chosen)) {
      step = {.kernel = "direct_copy",
              .why = reason_for(*direct, nest),
              .nest = nest,
              .grid = {direct->blocks},
              .block = {direct->threads()},
              .source = gpu::kernel_source(direct->direct)};
    } else {
      auto const& tiles = std::get<gpu::TilePlan>(chosen);
      kernels::Tile const tile = gpu::with_staging(tiles.tile);
      step = tile_step("tile_copy", tile, tiles.blocks, nest, gpu::kernel_source(tile, limits()));
      step.why =
          "the input and the result are contiguous along different axes, so a tile turns in shared memory";
    }
    add(step, [&] { Backend::launch(chosen, nest); });
  }

  void launch(gpu::ProgramPlan const& chosen, gpu::KernelProgram const& body, LoopNest const& nest) override {
    kernels::Tile const tile = gpu::with_staging(chosen.tile);
    LaunchReport step = tile_step(body.reduction ? "tile_reduce" : "tile_evaluate", tile, chosen.blocks, nest,
                                  gpu::kernel_source(tile, body, limits()));
    step.why = reason_for(chosen, body);
    add(step, [&] { Backend::launch(chosen, body, nest); });
  }

  void launch(gpu::PortableLaunch const& work) override {
    LaunchReport step{.kernel = work.tile ? "tiled_product" : "direct_product",
                      .why = matmul_reason_,
                      .grid = {work.blocks},
                      .block = {kernels::matmul_threads},
                      .source = gpu::kernel_source(work)};
    if (auto const& tile = work.tile) {
      step.tile = fmt::format("{} x {} results and {} terms; a thread has {} x {}", tile->rows, tile->columns,
                              tile->depth, tile->thread_rows, tile->thread_columns);
      step.shared_bytes = kernels::shared_bytes(*tile, math::size_of(work.types.sum));
    }
    add(step, [&] { Backend::launch(work); });
  }

  void launch(gpu::SplitLaunch const& work) override {
    add({.kernel = "split_limbs",
         .why = fmt::format(
             "tensor cores multiply bytes, so {} is rewritten as {} of them, with its terms side by side",
             explanation_.name_of(emulator::phantom_at(work.arguments.in.data)),
             work.split.word == 1 ? "a plane" : fmt::format("{} planes", work.split.word)),
         .grid = {work.blocks},
         .block = {kernels::matmul_threads},
         .source = gpu::kernel_source(work)},
        [&] { Backend::launch(work); });
  }

  void launch(gpu::TensorLaunch const& work) override {
    bool const hopper = work.method == gpu::MatmulMethod::wgmma;
    gpu::BlockSides const sides = gpu::sides_of({.method = work.method});
    LaunchReport const step{
        .kernel = hopper ? "wgmma_product" : "mma_product",
        .why = matmul_reason_,
        .tile = fmt::format("{} x {} results and {} terms", sides.rows, sides.columns, kernels::plane_side),
        .grid = {work.blocks},
        .block = {hopper ? kernels::wgmma_threads : kernels::mma_threads},
        .shared_bytes =
            static_cast<unsigned>(hopper ? kernels::wgmma_shared_bytes : kernels::mma_shared_bytes),
        .source = gpu::kernel_source(work),
        .target_suffix = hopper ? "a" : "",
        .untraced = describe_plane_traffic(limits())};
    if (LaunchReport* const added = add(step, [&] { Backend::launch(work); })) {
      // Whole stages are in flight, by copies that no thread makes.
      int const stages = hopper ? kernels::wgmma_stages : kernels::mma_stages;
      added->bytes_in_flight = added->filled / added->occupancy.occupancy * added->occupancy.blocks_per_sm *
                               (stages - 1) * (sides.rows + sides.columns) * kernels::plane_side;
    }
  }

  static LaunchReport tile_step(char const* kernel, kernels::Tile const& tile, unsigned blocks,
                                LoopNest const& nest, std::string source) {
    LaunchReport step{.kernel = kernel,
                      .why = {},
                      .nest = nest,
                      .tile = describe_box(tile),
                      .grid = {blocks},
                      .block = {tile.threads},
                      .shared_bytes = static_cast<unsigned>(tile.shared_bytes),
                      .source = std::move(source)};
    for (int operand = 0; operand < tile.operand_count; ++operand)
      step.walks.push_back(describe_walk(tile, operand));
    return step;
  }

  /// A large matmul makes the same few launches for each of its panels. For those, this returns null.
  LaunchReport* add(LaunchReport step, std::function<void()> const& emulate) {
    std::vector<LaunchReport>& steps = explanation_.steps;
    auto const twin = std::ranges::find_if(steps, [&](LaunchReport const& other) {
      return !step.nest && other.source == step.source && other.why == step.why &&
             other.grid.x == step.grid.x;
    });
    if (twin != steps.end()) {
      ++twin->launches;
      return nullptr;
    }
    inspector_.inspect(step, emulate);
    return &steps.emplace_back(std::move(step));
  }

  static constexpr std::int64_t most_panels = 1 << 16;
  /// What a GPU of 80 GB allows a matmul unless it is told otherwise.
  static constexpr std::int64_t scratch_limit = 2'500'000'000;

  Explanation& explanation_;
  Inspector& inspector_;
  int phantoms_;
  std::string matmul_reason_;
};

}  // namespace

Explanation explain_expression(Expression const& expression, std::span<Operand const> operands,
                               Options const& options, Inspector& inspector) {
  auto const [shape, dtype] = expression.result(operands, options);
  View const out(emulator::phantom(0), dtype, shape);
  Explanation explanation = begin_explanation(out, operands);
  ExplainingBackend backend(explanation, inspector);
  exec::evaluate_with(backend, out, expression, operands, options);
  return explanation;
}

}  // namespace transom::explain

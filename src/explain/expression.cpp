#include "explain/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/backend.hpp"
#include "explain/reasons.hpp"
#include "gpu/plan/blas_plan.hpp"
#include "gpu/plan/kernel_source.hpp"
#include "gpu/plan/product_cost.hpp"
#include "gpu/plan/product_source.hpp"
#include "gpu/plan/staging.hpp"
#include "ops/evaluate.hpp"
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

  void multiply(expr::Product const& product) override {
    // The vendor's kernels cannot be seen, so those that serve without them are shown as well.
    if (gpu::plan_blas(product)) {
      explanation_.steps.push_back({.kernel = "BLAS",
                                    .why = "floats go to the vendor's library if it is installed; what "
                                           "follows runs only if it is not"});
    }
    Backend::multiply(product);
  }

 private:
  gpu::ProductPlan plan(expr::Product const& product) override {
    gpu::ProductPlan const chosen = gpu::plan_product(product, limits(), scratch_limit);
    if (std::int64_t const panels = panel_count(product, chosen.panel); panels > most_panels) {
      fail(ErrorCode::invalid_argument,
           "explain: the product would go in {} panels, and at most {} are followed; give smaller operands",
           panels, most_panels);
    }
    product_reason_ = reason_for(product, chosen, limits(), scratch_limit);
    return chosen;
  }

  void clear(std::byte* /*data*/, std::size_t /*bytes*/) override {}

  void launch(gpu::CopyPlan const& chosen, LoopNest const& nest) override {
    Step step;
    if (auto const* const direct = std::get_if<gpu::DirectPlan>(&chosen)) {
      step = {.kernel = "direct_copy",
              .why = reason_for(*direct, nest),
              .nest = nest,
              .grid = {direct->blocks},
              .block = {direct->threads()},
              .source = gpu::kernel_source(direct->direct)};
    } else {
      auto const& tiles = std::get<gpu::TilePlan>(chosen);
      portable::Tile const tile = gpu::with_staging(tiles.tile);
      step = tile_step("tile_copy", tile, tiles.blocks, nest, gpu::kernel_source(tile, limits()));
      step.why =
          "the input and the result are contiguous along different axes, so a tile turns in shared memory";
    }
    add(step, [&] { Backend::launch(chosen, nest); });
  }

  void launch(gpu::FormulaPlan const& chosen, gpu::Formula const& formula, LoopNest const& nest) override {
    portable::Tile const tile = gpu::with_staging(chosen.tile);
    Step step = tile_step(formula.fold ? "tile_reduce" : "tile_evaluate", tile, chosen.blocks, nest,
                          gpu::kernel_source(tile, formula, limits()));
    step.why = reason_for(chosen, formula);
    add(step, [&] { Backend::launch(chosen, formula, nest); });
  }

  void launch(gpu::PortableLaunch const& work) override {
    Step step{.kernel = work.tile ? "tiled_product" : "direct_product",
              .why = product_reason_,
              .grid = {work.blocks},
              .block = {portable::product_threads},
              .source = gpu::kernel_source(work)};
    if (auto const& tile = work.tile) {
      step.tile = fmt::format("{} x {} results and {} terms; a thread has {} x {}", tile->rows, tile->columns,
                              tile->depth, tile->thread_rows, tile->thread_columns);
      step.shared_bytes = portable::shared_bytes(*tile, portable::size_of(work.types.sum));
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
         .block = {portable::product_threads},
         .source = gpu::kernel_source(work)},
        [&] { Backend::launch(work); });
  }

  void launch(gpu::TensorLaunch const& work) override {
    bool const hopper = work.method == gpu::ProductMethod::wgmma;
    gpu::BlockSides const sides = gpu::sides_of({.method = work.method});
    Step const step{
        .kernel = hopper ? "wgmma_product" : "mma_product",
        .why = product_reason_,
        .tile = fmt::format("{} x {} results and {} terms", sides.rows, sides.columns, portable::plane_side),
        .grid = {work.blocks},
        .block = {hopper ? portable::wgmma_threads : portable::mma_threads},
        .shared_bytes =
            static_cast<unsigned>(hopper ? portable::wgmma_shared_bytes : portable::mma_shared_bytes),
        .source = gpu::kernel_source(work),
        .target_suffix = hopper ? "a" : "",
        .untraced = describe_plane_traffic(limits())};
    if (Step* const added = add(step, [&] { Backend::launch(work); })) {
      // Whole stages are in flight, by copies that no thread makes.
      int const stages = hopper ? portable::wgmma_stages : portable::mma_stages;
      added->bytes_in_flight = added->filled / added->occupancy.occupancy * added->occupancy.blocks_per_sm *
                               (stages - 1) * (sides.rows + sides.columns) * portable::plane_side;
    }
  }

  static Step tile_step(char const* kernel, portable::Tile const& tile, unsigned blocks, LoopNest const& nest,
                        std::string source) {
    Step step{.kernel = kernel,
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

  /// A large product makes the same few launches for each of its panels. For those, this returns null.
  Step* add(Step step, std::function<void()> const& emulate) {
    std::vector<Step>& steps = explanation_.steps;
    auto const twin = std::ranges::find_if(steps, [&](Step const& other) {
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
  /// What a GPU of 80 GB allows a product unless it is told otherwise.
  static constexpr std::int64_t scratch_limit = 2'500'000'000;

  Explanation& explanation_;
  Inspector& inspector_;
  int phantoms_;
  std::string product_reason_;
};

}  // namespace

Explanation explain_expression(Expression const& expression, std::span<Operand const> operands,
                               Options const& options, Inspector& inspector) {
  auto const [shape, dtype] = expression.result(operands, options);
  View const out(emulator::phantom(0), dtype, shape);
  Explanation explanation = begin_explanation(out, operands);
  ExplainingBackend backend(explanation, inspector);
  ops::evaluate_with(backend, out, expression, operands, options);
  return explanation;
}

}  // namespace transom::explain

// Times other plans beside the GPU planner's own, for expressions and reductions.
//
//   tune_programs CASES [TILES]
//
// prints a row for each plan, with its fraction of copy speed: the planner's choice, then the best TILES
// tiles of an expression (8 by default) in each order of the blocks, or a sweep of a reduction's shapes. A
// case of several steps is timed by its first. It checks no results; `transom bench` does.
#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "bench/case_table.hpp"
#include "bench/tuning.hpp"
#include "bench/workbench.hpp"
#include "exec/evaluate.hpp"
#include "exec/gpu_backend.hpp"
#include "gpu/map/plan.hpp"
#include "gpu/planner.hpp"
#include "gpu/reduce/plan.hpp"
#include "gpu/tile/staging.hpp"

namespace transom::gpu {
namespace {

struct Variant {
  std::string name;
  ProgramPlan plan;
  Kernel kernel{};
};

/// Takes the place of the GPU's back end, and times a step where that would run it.
class Tuner final : public expr::Backend {
 public:
  Tuner(bench::Workbench const& workbench, bench::ExpressionCase const& item, std::size_t tiles,
        Options const& options)
      : workbench_(workbench), item_(item), tiles_(tiles), scratch_(first_gpu, options) {}

  [[nodiscard]] std::byte* scratch(std::size_t bytes) override { return scratch_(bytes); }

  [[nodiscard]] bool needs_aligned_elements() const override { return true; }
  [[nodiscard]] bool moves_vectors() const override { return true; }
  [[nodiscard]] bool holds_spans(expr::Fusion const& step) const override {
    return plan_fusion(step, queue_.limits()).has_value();
  }
  void copy(LoopNest const& /*nest*/) override {}
  void multiply(expr::Matmul const& /*matmul*/) override {}

  void map(expr::Map const& step) override {
    if (std::exchange(done_, true) || step.nest.rank() == 0) return;
    std::vector<Variant> variants{{"planned", plan_map(step, queue_.limits())}};
    WordNest const nest = make_map_nest(step);
    Ranking ranking;
    score_map_tiles(nest, step.program, queue_.limits(),
                    [&](Box const& box, kernels::Tile const& tile, double cost) {
                      ranking.push_back({box, tile, cost});
                    });
    for (auto const& [box, tile, cost] : best_of(std::move(ranking), tiles_)) {
      for (GridOrder const& order : map_orders(nest)) {
        if (std::optional<TilePlan> const plan =
                plan_tiles(nest, box, tile, make_grid(nest, box, tile, order))) {
          variants.push_back({fmt::format("{}, order {:.4g} {:.4g}, predicted {:.3f}", to_string(box),
                                          1.0 * order.output_bytes, 1.0 * order.input_bytes, 1 / cost),
                              ProgramPlan(*plan)});
        }
      }
    }
    compile_each(variants, step.scalars,
                 [&](ProgramPlan const& /*plan*/) { return KernelProgram{step.program}; });
    for (Variant const& variant : variants) report(variant, [] {});
  }

  void reduce(expr::Reduction const& step) override { fuse(fusion_of(step)); }

  void fuse(expr::Fusion const& step) override {
    if (std::exchange(done_, true)) return;
    std::vector<Variant> variants{{"planned", plan_fusion(step, queue_.limits()).value()}};
    bool const has_groups = variants[0].plan.tile.reduction.totals != 0;
    for (int const threads : {128, 256, 512}) {
      for (int const passes : {2, 4, 8, 16}) {
        for (int const tiles : {0, 2, 8, 32}) {
          if (tiles != 0 && !has_groups) break;
          if (std::optional<ProgramPlan> const plan = plan_fusion(
                  step, {threads, passes, 16, tiles, variants[0].plan.joined_rows}, queue_.limits())) {
            variants.push_back({fmt::format("{} passes, {} tiles a group, predicted {:.3f}", passes,
                                            plan->arguments.groups.tiles_per_group, 1 / plan->cost),
                                *plan});
          }
        }
      }
    }
    compile_each(variants, step.scalars, [&](ProgramPlan const& plan) { return program_of(step, plan); });
    for (Variant& variant : variants) report_rounds(variant, step);
  }

 private:
  template <class BodyOf>
  static void compile_each(std::vector<Variant>& variants, std::span<math::Value const> scalars,
                           BodyOf const& body_of) {
    for (Variant& variant : variants)
      variant.plan = ProgramLaunch(variant.plan, body_of(variant.plan), scalars).plan;
    compile_all(variants, [&](Variant const& variant, arch::GpuLimits const& gpu) {
      return kernel_call(ProgramLaunch(variant.plan, body_of(variant.plan), scalars), gpu).source();
    });
  }

  void report_rounds(Variant& variant, expr::Fusion const& step) {
    Options const options;
    device::ScratchBlocks scratch(first_gpu, options);
    std::vector<NextRound> rounds;
    for (int which = 0; variant.plan.partials > 1 && which < variant.plan.tile.reduction.totals; ++which) {
      std::byte* const partials = scratch(partial_bytes(step, which, variant.plan));
      variant.plan.arguments.groups.outputs[which] = reinterpret_cast<char*>(partials);
      rounds.emplace_back(step, which, variant.plan, partials);
    }
    report(variant, [&] {
      for (NextRound const& round : rounds) exec::GpuBackend(queue_, options).reduce(round.step());
    });
  }

  template <class Rest>
  void report(Variant const& variant, Rest const& rest) {
    ProgramPlan const& plan = variant.plan;
    double const plain = median_seconds(
        timer_, [&] { queue_.copy_bytes(workbench_.output(), workbench_.input(), item_.bytes()); });
    double const taken = median_seconds(timer_, [&] {
      queue_.launch(variant.kernel, {plan.blocks, static_cast<unsigned>(plan.tile.threads)}, &plan.arguments);
      rest();
    });
    fmt::print("{}\t{}\t{}\t{}\t{:.4f}\n", item_.name, variant.name, plan.tile.threads, plan.blocks,
               plain / taken);
  }

  bench::Workbench const& workbench_;
  bench::ExpressionCase const& item_;
  std::size_t tiles_;
  device::ScratchBlocks scratch_;
  Queue const queue_{first_gpu, nullptr};
  device::Timer timer_{first_gpu};
  bool done_ = false;
};

void tune_cases(std::vector<bench::ExpressionCase> const& cases, std::size_t tiles) {
  std::size_t capacity = 0;
  for (bench::ExpressionCase const& item : cases) capacity = std::max(capacity, item.buffer_bytes());
  bench::Workbench const workbench(first_gpu, capacity);
  fmt::print("case\tplan\tthreads\tblocks\tmeasured\n");
  for (bench::ExpressionCase const& item : cases) {
    workbench.load(item);
    Options const options;
    Tuner tuner(workbench, item, tiles, options);
    exec::evaluate_with(tuner, item.out_view(workbench.output(), first_gpu), item.expression,
                        item.in_views(workbench.input(), first_gpu));
  }
}

}  // namespace
}  // namespace transom::gpu

int main(int count, char** words) try {
  if (count < 2 || count > 3) {
    fmt::print(stderr, "usage: tune_programs CASES [TILES]\n");
    return 2;
  }
  transom::bench::CaseTable const table = transom::bench::read_cases(words[1]);
  auto const* const cases = std::get_if<std::vector<transom::bench::ExpressionCase>>(&table);
  if (cases == nullptr)
    throw std::invalid_argument("these cases are no expressions; permutations are for tune_gpu");
  transom::gpu::tune_cases(*cases, count == 3 ? std::stoul(words[2]) : 8);
} catch (std::exception const& error) {
  fmt::print(stderr, "tune_programs: {}\n", error.what());
  return 1;
}

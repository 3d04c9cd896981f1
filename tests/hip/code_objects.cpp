// Usage: amd_code_objects TARGET FOLDER
//
// Compiles, for an AMD GPU that need not be there, the kernels of every benchmark case and of every rung. For
// each kernel it writes a code object and prints a line: the file, whether the plan has 16-byte loads and
// 16-byte stores, and the first case that uses it.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <variant>

#include "bench/case_table.hpp"
#include "exec/evaluate.hpp"
#include "gpu/inplace/plan.hpp"
#include "gpu/matmul/launches.hpp"
#include "gpu/planner.hpp"
#include "gpu/runtime/hip/hip.hpp"
#include "gpu/runtime/kernel_cache.hpp"
#include "gpu/tile/staging.hpp"
#include "learn/emulator/backend.hpp"
#include "learn/emulator/trace.hpp"
#include "learn/ladders/launch.hpp"

namespace transom::test {
namespace {

class CompilingBackend final : public gpu::Planner {
 public:
  CompilingBackend(std::string const& target, std::filesystem::path folder)
      : Planner(arch::limits_of(hardware::architecture(target))), folder_(std::move(folder)) {}

  void add(bench::Case const& item) {
    name_ = item.suite + "/" + item.name;
    if (item.is_in_place()) return add_mirrors(item);
    copy(make_copy_nest(item.out_view(phantom(0)), item.in_view(phantom(1))));
  }

  void add(bench::ExpressionCase const& item) {
    name_ = item.suite + "/" + item.name;
    exec::evaluate_with(*this, item.out_view(phantom(0)), item.expression, item.in_views(phantom(1)));
  }

  /// Results from registers and from shared memory, after an inner reduction and beside another.
  void add_fusion() {
    name_ = "fusion";
    Dims const shape{4096, 4096};
    exec::evaluate_with(
        *this,
        {View(phantom(0), float16, shape), View(phantom(3), float16, shape), View(phantom(4), float32, {})},
        Expression(
            "g = x.reshape(-1, 32); q = (g / max(g, 1, keepdims=True)).astype(float16).reshape(x.shape);"
            "q, q.T, max(x)"),
        {{"x", ConstView(phantom(1), float32, shape)}});
  }

  void add(ladders::Ladder const& ladder) {
    ladders::Problem const problem{ladder.task, ladder.dtype, {.sizes = ladder.sizes.back()}};
    for (ladders::Rung const& rung : ladder.rungs) {
      name_ = fmt::format("{}/{}", ladder.name, rung.name);
      if (rung.kernel) compile(kernel_source(*rung.kernel, problem, plan_launch(rung, problem, limits())));
    }
  }

 private:
  /// Its copies are like those of the other cases.
  void add_mirrors(bench::Case const& item) {
    expr::InPlacePlan const plan =
        plan_in_place(phantom(0), static_cast<std::int64_t>(item.dtype.size()), item.shape, item.axes,
                      in_place_tuning(static_cast<std::int64_t>(item.bytes())));
    auto const transpose_squares = [&](Squares const& squares) {
      gpu::SquaresLaunch const first = gpu::plan_squares(squares).front();
      auto const* const swaps = std::get_if<gpu::ElementSwap>(&first);
      bool const wide = swaps == nullptr || swaps->constants.wide == 16;
      compile(std::visit([](auto const& work) { return gpu::kernel_source(work.constants); }, first), wide,
              wide);
    };
    expr::for_each_step(plan, phantom(0), phantom(1), [](LoopNest const& /*nest*/) {}, transpose_squares);
  }

  std::byte* scratch(std::size_t /*bytes*/) override { return phantom(2); }

  void take(gpu::Launch const& launch, LoopNest const* /*nest*/) override {
    if (auto const* const direct = std::get_if<gpu::DirectPlan>(&launch))
      compile(gpu::kernel_source(direct->direct), direct->direct.word == 16, direct->direct.word == 16);
    if (auto const* const copy = std::get_if<gpu::TilePlan>(&launch))
      compile(kernel_call(*copy, limits()).source(), loads_vectors(copy->tile),
              is_in_vectors(copy->tile.walks[0]));
    if (auto const* const work = std::get_if<gpu::ProgramLaunch>(&launch)) {
      compile(kernel_call(*work, limits()).source(), loads_vectors(work->plan.tile),
              work->body.is_map && is_in_vectors(work->plan.tile.walks[0]));
    }
    if (auto const* const work = std::get_if<gpu::PortableLaunch>(&launch))
      compile(gpu::kernel_source(*work));
  }

  static bool is_in_vectors(kernels::Walk const& walk) { return walk.access_bytes == 16; }

  static bool loads_vectors(kernels::Tile const& tile) {
    return std::any_of(tile.walks + 1, tile.walks + tile.operand_count, is_in_vectors);
  }

  void compile(std::string const& source, bool wide_loads = false, bool wide_stores = false) {
    if (!sources_.insert(source).second) return;
    std::filesystem::path const file = folder_ / fmt::format("{}.hsaco", sources_.size());
    cache_.get(source, [&](std::string const& image) { std::ofstream(file, std::ios::binary) << image; });
    fmt::print("{}\t{:d}\t{:d}\t{}\n", file.string(), wide_loads, wide_stores, name_);
  }

  gpu::KernelCache cache_{gpu::hip::find_hiprtc(), limits().target,
                          gpu::DiskCache(gpu::default_cache_folder())};
  std::filesystem::path folder_;
  std::string name_;
  std::set<std::string> sources_;
};

}  // namespace
}  // namespace transom::test

int main(int count, char** words) try {
  using namespace transom;
  if (count != 3) throw std::invalid_argument("usage: amd_code_objects TARGET FOLDER");
  test::CompilingBackend backend(words[1], words[2]);
  for (bench::CaseTable const& table : {bench::builtin_permutations(), bench::builtin_in_place(),
                                        bench::builtin_expressions(), bench::builtin_matmuls(true)}) {
    std::visit(
        [&](auto const& cases) {
          for (auto const& item : cases) backend.add(item);
        },
        table);
  }
  backend.add_fusion();
  for (ladders::Ladder const& ladder : ladders::ladders()) backend.add(ladder);
  return 0;
} catch (std::exception const& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}

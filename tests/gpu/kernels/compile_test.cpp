// The kernels compile, with no GPU, for the oldest, the tuned and the newest generation, and with the
// oldest NVRTC.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <variant>

#include "gpu/copy/plan.hpp"
#include "gpu/inplace/plan.hpp"
#include "gpu/matmul/launches.hpp"
#include "gpu/planner.hpp"
#include "gpu/runtime/cuda/cuda.hpp"
#include "gpu/tile/staging.hpp"
#include "learn/ladders/launch.hpp"
#include "support/oldest_nvrtc.hpp"
#include "support/program_planner.hpp"
#include "support/random_copy.hpp"
#include "support/runtime_checks.hpp"

namespace transom::gpu {
namespace {

using test::permutation;

std::string source_of(DirectPlan const& plan) { return kernel_source(plan.direct); }
std::string source_of(TilePlan const& plan) { return kernel_source(with_staging(plan.tile), arch::h100()); }

test::CopyProblem every_other_column() {
  test::CopyProblem problem = permutation(2, {3000, 3000}, {1, 0});
  for (std::int64_t& stride : problem.in.strides) stride *= 2;
  return problem;
}

struct Toolchain {
  char const* target;
  bool is_oldest = false;

  friend std::ostream& operator<<(std::ostream& out, Toolchain const& toolchain) {
    return out << '"' << toolchain.target << (toolchain.is_oldest ? "_by_oldest_nvrtc" : "") << '"';
  }
};

class CompiledKernels : public testing::TestWithParam<Toolchain> {
 protected:
  void SetUp() override {
    if (GetParam().is_oldest) test::skip_without_oldest_nvrtc();
    if (IsSkipped()) return;
    std::optional<test::ScopedVariable> chosen;
    if (GetParam().is_oldest) chosen.emplace("TRANSOM_NVRTC", test::oldest_nvrtc().c_str());
    try {
      compiler = cuda::find_nvrtc();
    } catch (Error const& error) {
      GTEST_SKIP() << error.what();
    }
    gpu = compiler->usable_part(arch::limits_of(hardware::architecture(GetParam().target)));
  }

  void expect_compiles(std::string const& source, std::string const& suffix = "") const {
    std::string const image = compiler->compile(source, gpu.target + suffix);
    EXPECT_NE(image.find("transom_"), std::string::npos) << source;
  }

  std::unique_ptr<Compiler> compiler;
  arch::GpuLimits gpu;
};

TEST_P(CompiledKernels, EveryKindOfCopyCompiles) {
  auto* const out = reinterpret_cast<void*>(std::uintptr_t{1} << 40);
  auto* const in = reinterpret_cast<void*>(std::uintptr_t{1} << 41);
  for (test::CopyProblem const& problem : {
           permutation(1, {5, 7}, {1, 0}),                         // Direct, small.
           permutation(4, {3000, 1000, 512}, {1, 0, 2}),           // Direct, 64-bit offsets.
           permutation(16, {2048, 2048}, {1, 0}),                  // Aligned.
           permutation(1, {70001, 70003}, {1, 0}),                 // Shifted, 64-bit offsets.
           permutation(2, {77, 1000001}, {1, 0}),                  // Elastic.
           permutation(1, {3001, 2999, 3}, {1, 0, 2}),             // An element of three words.
           permutation(8, {31, 17, 23, 29, 13}, {4, 3, 2, 1, 0}),  // Cuts of several parts.
           every_other_column(),                                   // Loads of single words.
       }) {
    CopyPlan const plan =
        plan_copy(make_copy_nest(problem.out_view(out), problem.in_view(in)), arch::h100()).at(0);
    expect_compiles(std::visit([](auto const& any) { return source_of(any); }, plan));
  }
}

TEST_P(CompiledKernels, EachSquareKernelCompiles) {
  expect_compiles(kernel_source(kernels::SquareTile{.element_bytes = 2, .side = 96, .threads = 384}));
  expect_compiles(kernel_source(kernels::SwapWords{.wide = 16, .narrow = 4}));
}

TEST_P(CompiledKernels, SeveralResultsCompile) {
  // Stores from registers and from shared memory, a shifted one, and two reductions.
  char const* const text =
      "q = clip(x.astype(float32), -448, 448).astype(float8_e4m3fn); q, q.T, sum(x, 1), argmax(x, 1)";
  expect_compiles(test::ProgramPlanner(text, bfloat16, {1001, 1024}).launches.at(0).source);
  expect_compiles(kernel_call(IndicesLaunch{}, arch::h100()).source());
}

TEST_P(CompiledKernels, ChainsCompile) {
  // The rows are odd, and so long that they take a cluster where there are any, and else sweeps.
  char const* const text = "m = max(x, 1, keepdims=True); (x / m).astype(float16), m";
  expect_compiles(
      test::ProgramPlanner(text, float32, {1000, 50'001}, gpu.target.c_str()).launches.at(0).source);
}

TEST_P(CompiledKernels, EveryKindOfProgramCompiles) {
  using test::dense_program;
  for (test::ProgramProblem const& problem : {
           dense_program("sqrt(2.0)", {}),  // No input.
           dense_program("A * k + B.T", {{"A", int16, {70001, 70003}},
                                         {"B", uint8, {70003, 70001}}}),  // Shifted, 64-bit offsets.
           dense_program("A + A.T < row",
                         {{"A", float64, {1024, 1024}}, {"row", int8, {1024}}}),  // Mirrored, narrow result.
           dense_program("sum(A, axis=0)", {{"A", bfloat16, {256, 4096}}}),  // Reduced through shared memory.
           dense_program("sum(A, axis=1)", {{"A", int8, {999, 999}}}),       // Ragged, summed in 32 bits.
           dense_program("max(A - B.T, axis=1)",
                         {{"A", complex128, {999, 99}}, {"B", complex128, {99, 999}}}),  // Staged, shuffled.
       }) {
    expect_compiles(test::ProgramPlanner(problem).launches.at(0).source);
  }
}

TEST_P(CompiledKernels, EveryKindOfMatmulCompiles) {
  using math::Type;
  expect_compiles(kernel_source(
      PortableLaunch{{Type::int8, Type::uint16, Type::uint64, Type::int64}, std::nullopt, {}, 1}));
  expect_compiles(kernel_source(PortableLaunch{
      {Type::bfloat16, Type::bfloat16, Type::float32, Type::bfloat16}, {{32, 32, 32, 2, 2, 1, 0}}, {}, 1}));
  expect_compiles(kernel_source(SplitLaunch{{2, 0, 2}, {}}));
  if (gpu.tensor_cores == arch::TensorCores::none) return;
  expect_compiles(kernel_source(SplitLaunch{{8, 1, 2}, {}, Scheme::residues}));
  expect_compiles(kernel_source(JoinLaunch{{18, 8, 1, 0}, {}}));
  expect_compiles(
      kernel_source(TensorLaunch{MatmulMethod::mma, {{1, 0}, {1, 0}, 1, 1, 0, 1}, {}, 1, Scheme::residues}));
  expect_compiles(kernel_source(TensorLaunch{MatmulMethod::mma, {{2, 1}, {1, 0}, 4, 4, 1, 1}, {}, 1}));
  if (gpu.tensor_cores == arch::TensorCores::warp) return;
  expect_compiles(kernel_source(TensorLaunch{MatmulMethod::wgmma, {{8, 1}, {8, 1}, 8, 8, 1, 2}, {}, 1}), "a");
  expect_compiles(
      kernel_source(TensorLaunch{MatmulMethod::wgmma, {{1, 0}, {1, 0}, 1, 1, 0, 2}, {}, 1, Scheme::residues}),
      "a");
}

INSTANTIATE_TEST_SUITE_P(Targets, CompiledKernels,
                         testing::Values(Toolchain{"sm_50", true}, Toolchain{"sm_75"}, Toolchain{"sm_80"},
                                         Toolchain{"sm_90"}, Toolchain{"sm_100"}));

using OldestGpu = CompiledKernels;

TEST_P(OldestGpu, EveryRungCompiles) {
  for (ladders::Ladder const& ladder : ladders::ladders()) {
    ladders::Problem const problem{ladder.task, ladder.dtype, {.sizes = ladder.sizes[0]}};
    for (ladders::Rung const& rung : ladder.rungs) {
      if (rung.kernel) expect_compiles(kernel_source(*rung.kernel, problem, plan_launch(rung, problem, gpu)));
    }
  }
}

TEST_P(OldestGpu, AnOlderOneIsRefusedByName) {
  EXPECT_TRUE(test::fails_with(ErrorCode::device_unavailable, "as old as sm_37; its oldest is sm_50",
                               [&] { return compiler->compile(test::tiny_kernel(), "sm_37"); }));
}

INSTANTIATE_TEST_SUITE_P(Targets, OldestGpu, testing::Values(Toolchain{"sm_50", true}));

using OldHopper = CompiledKernels;

TEST_P(OldHopper, AllButWgmmaOfMixedSignsCompiles) {
  auto const matmul = [](int is_signed) {
    return kernel_source(TensorLaunch{MatmulMethod::wgmma, {{1, is_signed}, {1, 0}, 4, 4, 1, 2}, {}, 1});
  };
  expect_compiles(matmul(0), "a");
  EXPECT_TRUE(test::fails_with(ErrorCode::device_failure, "wgmma", [&] { expect_compiles(matmul(1), "a"); }));
  EXPECT_EQ(gpu.tensor_cores, arch::TensorCores::warp);
  // These take the instructions for 16-bit floats and for NaNs, which sm_50 has not.
  test::ProgramPlanner const halves(
      test::dense_program("max(A * A - A + B * B - B + (A + A).astype(float16))",
                          {{"A", bfloat16, {999}}, {"B", float16, {999}}}));
  expect_compiles(halves.launches.at(0).source);
}

INSTANTIATE_TEST_SUITE_P(Targets, OldHopper, testing::Values(Toolchain{"sm_90", true}));

using Ptx = CompiledKernels;

constexpr char const* newer_than_nvrtc = "sm_990";  // And so it gets PTX.

TEST_P(Ptx, PrefetchesExceptInReductions) {
  auto const prefetches = [&](char const* text) {
    test::ProgramPlanner const planner(test::dense_program(text, {{"A", float32, {2048, 2048}}}));
    return compiler->compile(planner.launches.at(0).source, newer_than_nvrtc).find("L2::256B") !=
           std::string::npos;
  };
  EXPECT_TRUE(prefetches("A.T + 1"));
  EXPECT_FALSE(prefetches("sum(A, axis=1)"));
}

TEST_P(Ptx, KeepsAThreadsTotalsInRegisters) {
  for (DType const dtype : {int8, float16, float32}) {
    for (Dims const& shape : {Dims{1, 86832, 3039}, Dims{5168, 209, 256}, Dims{4000, 6, 4096}}) {
      test::ProgramPlanner const planner("max(x, 1)", dtype, shape);
      std::string const& source = planner.launches.at(0).source;
      EXPECT_EQ(compiler->compile(source, newer_than_nvrtc).find("__local_depot"), std::string::npos)
          << source;
    }
  }
}

/// Each of its words is another number, so a field that is added later has one too.
template <class Constants>
Constants numbered() {
  static_assert(std::has_unique_object_representations_v<Constants>);
  std::array<int, sizeof(Constants) / sizeof(int)> words{};
  std::iota(words.begin(), words.end(), 1);
  return std::bit_cast<Constants>(words);
}

/// The compiler reads the source's definition of `name`, and that must give the bytes of `planned`.
template <class Constants>
void expect_written_out(Compiler const& compiler, std::string const& source, std::string const& name,
                        Constants const& planned) {
  std::size_t const start = source.find("constexpr " + name + '{');
  ASSERT_NE(start, std::string::npos) << source;
  std::size_t const brace = source.find('{', start);
  std::string const ptx = compiler.compile(
      fmt::format("#include \"gpu/copy/arguments.cuh\"\n#include \"gpu/matmul/planes.cuh\"\n"
                  "#include \"gpu/inplace/arguments.cuh\"\nusing namespace transom::kernels;\n"
                  "extern \"C\" {{ __device__ {} probe{}; }}",
                  name.substr(0, name.find(' ')), source.substr(brace, source.find(';', brace) - brace)),
      newer_than_nvrtc);

  std::string const definition = fmt::format("probe[{}] = {{", sizeof planned);
  ASSERT_NE(ptx.find(definition), std::string::npos) << ptx;
  std::istringstream list(ptx.substr(ptx.find(definition) + definition.size()));
  std::array<unsigned char, sizeof planned> bytes{};  // The list leaves out the zeros at its end.
  char mark = ',';
  for (int at = 0, byte = 0; mark == ',' && list >> byte >> mark; ++at) bytes.at(at) = byte;
  using Words = std::array<int, sizeof planned / sizeof(int)>;
  for (std::size_t at = 0; at < Words().size(); ++at)
    EXPECT_EQ(std::bit_cast<Words>(bytes)[at], std::bit_cast<Words>(planned)[at]) << name << ", word " << at;
}

TEST_P(Ptx, HasEveryConstantOfThePlan) {
  using namespace kernels;
  auto tile = numbered<Tile>();
  tile.rank = max_box_rank;
  tile.operand_count = max_tile_operands;
  tile.reduction.totals = tile.chain.total_count = max_totals;
  tile.chain.exchange_count = max_exchanges;
  tile.chain.broadcast_count = max_broadcasts;
  tile.chain.kept_count = max_kept;
  for (int operand = 0; operand < max_tile_operands; ++operand) {
    Walk& walk = tile.walks[operand];
    walk.run_rank = max_box_rank;
    walk.feed = Feed{operand % 4};
    walk.access = Access{operand % 3};
  }
  expect_written_out(*compiler, kernel_source(tile, gpu), "Tile tile", tile);

  expect_written_out(*compiler, kernel_source(numbered<Direct>()), "Direct direct", numbered<Direct>());
  expect_written_out(*compiler, kernel_source(numbered<SquareTile>()), "SquareTile tile",
                     numbered<SquareTile>());
  expect_written_out(*compiler, kernel_source(numbered<SwapWords>()), "SwapWords words",
                     numbered<SwapWords>());
  PortableLaunch const tiled{numbered<MatmulTypes>(), numbered<MatmulTile>(), {}, 1};
  expect_written_out(*compiler, kernel_source(tiled), "MatmulTypes types", tiled.types);
  expect_written_out(*compiler, kernel_source(tiled), "MatmulTile tile", numbered<MatmulTile>());
  SplitLaunch const split{numbered<Split>(), {}};
  expect_written_out(*compiler, kernel_source(JoinLaunch{numbered<Join>(), {}}), "Join join",
                     numbered<Join>());
  expect_written_out(*compiler, kernel_source(split), "Split split", split.split);
  TensorLaunch const tensor{MatmulMethod::mma, numbered<TensorShape>(), {}, 1};
  expect_written_out(*compiler, kernel_source(tensor), "TensorShape shape", tensor.shape);
}

INSTANTIATE_TEST_SUITE_P(Targets, Ptx, testing::Values(Toolchain{"sm_90"}));

}  // namespace
}  // namespace transom::gpu

// Every operation and cast compiles for a GPU, on each side of the lines that machine.hpp draws.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <optional>

#include "core/dtypes.hpp"
#include "gpu/runtime/cuda/cuda.hpp"
#include "gpu/runtime/hip/hip.hpp"
#include "math/apply.hpp"
#include "support/oldest_nvrtc.hpp"
#include "support/runtime_checks.hpp"
#include "transom/error.hpp"

namespace transom::math {
namespace {

std::string kernel_with_everything_on(Type type, bool with_approximate) {
  std::string calls;
  int count = 0;
  for (int index = 0; index < op_count; ++index) {
    Op const op{index};
    if (!is_defined(op, type) || (is_approximate(op, type) && !with_approximate)) continue;
    calls += fmt::format("  out[{}] = apply<Op::{}, type>({});\n", count++, name_of(op),
                         std::string_view("a, b, c").substr(0, 3 * arity(op) - 2));
  }
  for (int to = 0; to < type_count; ++to) {
    calls += fmt::format("  out[{}] = convert<type, Type::{}>(a);\n", count++, name_of(Type{to}));
  }
  return fmt::format(
      "extern \"C\" __global__ void on_{0}(Value* out, Value loaded, Value b, Value c) {{\n"
      "  constexpr Type type = Type::{0};\n"
      "  Value const a = from_memory<type>(loaded);\n{1}}}\n",
      name_of(type), calls);
}

class CompiledArithmetic : public testing::TestWithParam<char const*> {};

TEST_P(CompiledArithmetic, EveryOperationAndCastCompiles) {
  std::optional<test::ScopedVariable> oldest;
  if (GetParam() == std::string_view("sm_50")) {
    test::skip_without_oldest_nvrtc();
    if (IsSkipped()) return;
    oldest.emplace("TRANSOM_NVRTC", test::oldest_nvrtc().c_str());
  }
  std::unique_ptr<gpu::Compiler> compiler;
  try {
    compiler = std::string_view(GetParam()).starts_with("gfx")
                   ? gpu::hip::find_hiprtc(gpu::hip::locate_installed_runtime())
                   : gpu::cuda::find_nvrtc();
  } catch (Error const& error) {
    GTEST_SKIP() << error.what();
  }
  std::string source = "#include \"math/apply.hpp\"\nusing namespace transom::math;\n";
  // The math library takes most of the time and is the same for every GPU, so each compiler meets it once.
  std::string_view const target = GetParam();
  bool const with_approximate = target == "sm_90" || target == "sm_50" || target == "gfx90a";
  for (int type = 0; type < type_count; ++type)
    source += kernel_with_everything_on(Type{type}, with_approximate);
  std::string const code = compiler->compile(source, GetParam());
  for (int type = 0; type < type_count; ++type) {
    EXPECT_NE(code.find(fmt::format("on_{}", name_of(Type{type}))), std::string::npos);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, CompiledArithmetic,
                         testing::Values("sm_75", "sm_80", "sm_89", "sm_90", "sm_50", "gfx90a"));

}  // namespace
}  // namespace transom::math

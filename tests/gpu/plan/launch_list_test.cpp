// A plan is bound to other arrays by moving the pointers that its launches declare, and nothing else.
#include <gtest/gtest.h>

#include <cstring>
#include <set>

#include "exec/evaluate.hpp"
#include "exec/moves.hpp"
#include "gpu/planner.hpp"

namespace transom::gpu {
namespace {

class CallList final : public Planner {
 public:
  CallList(char const* target, int first_phantom)
      : Planner(arch::limits_of(hardware::architecture(target))), first_(first_phantom) {}

  [[nodiscard]] View array(int number, DType dtype, Dims const& shape) const {
    return {phantom(first_ + number), dtype, shape};
  }

  void add(char const* text, DType dtype, std::int64_t side) {
    Expression const expression(text);
    std::vector<Operand> const operands{
        {"A", array(1, dtype, {side, side})}, {"B", array(2, dtype, {side, side})}, {"k", 3}};
    std::vector<View> outputs;
    for (auto const& [shape, type] : expression.results(operands))
      outputs.push_back(array(outputs.empty() ? 0 : 3 + static_cast<int>(outputs.size()), type, shape));
    exec::evaluate_with(*this, outputs, expression, operands);
  }

  void add_in_place(Dims const& shape) {
    View const whole = array(0, float32, shape);
    exec::InPlaceTranspose(whole, Axes::all()).lower(*this, {std::array<exec::Argument, 1>{whole}, 1, {}});
  }

  std::vector<KernelCall> calls;

 private:
  std::byte* scratch(std::size_t /*bytes*/) override { return phantom(first_ + 3); }

  void take(Launch const& launch, LoopNest const* /*nest*/) override {
    std::visit(
        [&](auto const& work) {
          if constexpr (requires { kernel_call(work, limits()); })
            calls.push_back(kernel_call(work, limits()));
        },
        launch);
  }

  int first_;
};

std::vector<KernelCall> calls_of_every_kernel(char const* target, int first_phantom) {
  CallList list(target, first_phantom);
  for (std::int64_t const side : {3, 100, 3001}) {
    for (char const* const text :
         {"A.T", "k * A + B.T", "sum(A)", "A @ B", "-A, A.T, argmax(A, 1)", "roll(A, 1, 1)"})
      list.add(text, int32, side);
  }
  list.add("A @ B", float32, 300);
  list.add_in_place({3000, 3000});
  list.add_in_place({3001, 5003});
  return list.calls;
}

TEST(LaunchList, DeclaresEveryAddressAndNamesEveryKernel) {
  std::set<std::string> names;
  for (char const* const target : {"sm_80", "sm_90"}) {
    std::vector<KernelCall> const here = calls_of_every_kernel(target, 0);
    std::vector<KernelCall> const there = calls_of_every_kernel(target, 10);
    ASSERT_EQ(here.size(), there.size());
    for (std::size_t at = 0; at < here.size(); ++at) {
      KernelArguments const& arguments = here[at].arguments;
      EXPECT_EQ(here[at].key, there[at].key);
      if (names.insert(here[at].name).second) {
        EXPECT_NE(here[at].source().find(std::string("transom_") + here[at].name), std::string::npos);
      }
      // Structs have padding, so only words that look like addresses are compared.
      std::vector<std::size_t> addresses;
      for (std::size_t offset = 0; offset + sizeof(void*) <= arguments.bytes.size();
           offset += sizeof(void*)) {
        std::byte* first = nullptr;
        std::byte* second = nullptr;
        std::memcpy(&first, &arguments.bytes[offset], sizeof first);
        std::memcpy(&second, &there[at].arguments.bytes[offset], sizeof second);
        if (phantom_at(second) == phantom_at(first) + 10) addresses.push_back(offset);
      }
      EXPECT_TRUE(std::ranges::is_permutation(addresses, arguments.addresses)) << here[at].name;
    }
  }
  EXPECT_EQ(names, (std::set<std::string>{"direct_copy", "direct_matmul", "direct_pieces", "mma_matmul",
                                          "split_limbs", "square_tiles", "swap_elements", "tile_copy",
                                          "tile_evaluate", "tile_fuse", "tile_reduce", "tiled_matmul",
                                          "wgmma_matmul", "write_indices"}));
}

}  // namespace
}  // namespace transom::gpu

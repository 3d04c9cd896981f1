// Plans, both the public ones and those that the functions keep: one that is run again must still be right.
#include <gtest/gtest.h>

#include <thread>

#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "exec/evaluate.hpp"
#include "reference/backend.hpp"
#include "support/on_device.hpp"
#include "support/random_copy.hpp"
#include "support/throws.hpp"
#include "transom/transom.hpp"

namespace transom::test {
namespace {

class RecordingAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device device, void* /*stream*/) override {
    requests.push_back(bytes);
    return blocks_.emplace_back(bytes, device).data();
  }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/, Device /*device*/,
                  void* /*stream*/) noexcept override {}

  std::vector<std::size_t> requests;

 private:
  std::vector<device::Buffer> blocks_;
};

/// All arrays lie in one arena on the device, which is compared whole with what the reference makes of a
/// copy.
class Plans : public OnDevice {
 protected:
  struct Array {
    std::int64_t offset;  ///< In bytes.
    DType dtype;
    Dims shape;
  };
  using Arrays = std::vector<Array>;
  using Run = std::function<void(std::vector<View> const& outputs, std::vector<Operand> const& operands)>;

  static constexpr std::int64_t slot = 3 << 20;

  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) arena_ = device::Buffer(5 * slot, device());
  }

  [[nodiscard]] View on_device(Array const& array) const {
    return {arena_.data() + array.offset, array.dtype, array.shape, device()};
  }

  static std::vector<Operand> named(std::vector<View> const& inputs, Scalar k) {
    std::vector<Operand> operands;
    operands.reserve(inputs.size());
    for (View const& input : inputs) operands.emplace_back(std::string(1, 'A' + operands.size()), input);
    operands.emplace_back("k", k);
    return operands;
  }

  testing::AssertionResult is_right(Expression const& expression, Arrays const& outputs, Arrays const& inputs,
                                    Scalar k, Run const& run) {
    std::vector<std::byte> expected(arena_.size());
    fill_random(expected, ++seed_);
    device::upload(arena_.data(), expected.data(), expected.size(), device());
    auto const views = [&](Arrays const& arrays, std::byte* base, Device where) {
      std::vector<View> made;
      for (Array const& array : arrays)
        made.emplace_back(base + array.offset, array.dtype, array.shape, where);
      return made;
    };
    std::vector<std::byte> actual = expected;
    reference::Backend backend;
    exec::evaluate_with(backend, views(outputs, expected.data(), {}), expression,
                        named(views(inputs, actual.data(), {}), k));
    run(views(outputs, arena_.data(), device()), named(views(inputs, arena_.data(), device()), k));
    device::download(actual.data(), arena_.data(), actual.size(), device());
    return actual == expected ? testing::AssertionSuccess()
                              : testing::AssertionFailure() << expression.text();
  }

 private:
  device::Buffer arena_;
  int seed_ = 0;
};

TEST_P(Plans, OneServesAnyAddressesAlignmentsOverlapsAndScalars) {
  Random random(3);
  for (char const* const text :
       {"A.T", "k * A + B.T", "A - max(B * k, axis=1, keepdims=True)", "(A + k) @ B.T", "A + A.T, B - k"}) {
    Expression const expression(text);
    for (std::int64_t const side :
         {5, std::string_view(text).find('@') == std::string_view::npos ? 401 : 70}) {
      auto const at = [&](std::int64_t offset) { return Array{offset, int32, {side, side}}; };
      std::vector<Operand> const planned = named({on_device(at(2 * slot)), on_device(at(3 * slot))}, 1);
      std::size_t const results = expression.results(planned).size();
      std::vector<View> outputs{on_device(at(0)), on_device(at(slot))};
      outputs.resize(results, outputs[0]);
      Plan const plan(expression, outputs, planned);
      for (int round = 0; round < 6; ++round) {
        auto const near = [&](std::int64_t number) {
          return at(number * slot + one_of(random, {0, 0, 256, 1024, 4, 48}));
        };
        Arrays written{near(0), near(1)};
        written.resize(results, written[0]);
        Arrays const read{near(round < 2 ? 2 + round : between(random, 0, 2)),
                          near(round < 2 ? 4 : between(random, 0, 3))};
        ASSERT_TRUE(
            is_right(expression, written, read, between(random, -9, 9), [&](auto const& out, auto const& in) {
              return round % 2 == 0 ? plan.run(out, in) : evaluate(out, expression, in);
            }));
      }
    }
  }
}

TEST_P(Plans, ScalarsThatChangeATypeOrDoNotFitAreSeenOnEveryCall) {
  Array const out{0, int8, {7}};
  Array const in{slot, int8, {7}};
  auto const by_function = [](Expression const& expression) {
    return
        [&expression](auto const& outputs, auto const& operands) { evaluate(outputs, expression, operands); };
  };
  auto const fails_for = [&](char const* text, Scalar fine, Scalar wrong, char const* words) {
    Expression const expression(text);
    EXPECT_TRUE(is_right(expression, {out}, {in}, fine, by_function(expression)));
    Plan const plan(expression, on_device(out), named({on_device(in)}, fine));
    EXPECT_TRUE(throws([&] { evaluate(on_device(out), expression, named({on_device(in)}, wrong)); }, words));
    EXPECT_TRUE(throws([&] { plan.run(on_device(out), named({on_device(in)}, wrong)); }, words));
    EXPECT_TRUE(is_right(expression, {out}, {in}, fine,
                         [&](auto const& to, auto const& from) { plan.run(to, from); }));
  };
  fails_for("A + k", 127, 128, "128 is out of range for int8");
  fails_for("A + (k - 1) * 2", 64, 65, "128 is out of range for int8");
  fails_for("A + 6 // k", 2, 0, "division by zero");
  fails_for("A ** k", 2, -1, "negative power");
  fails_for("A + 2 ** k", 2, -1, "the result is float64");
  fails_for("A + k", 1, 1.0, "the result is float64");

  Expression const compared("(A < k) ^ (+k == A) ^ (abs(k).astype(float32) > 200)");
  for (Scalar const k : {Scalar(5), Scalar(127), Scalar(300), Scalar(-300), Scalar(~std::uint64_t{0}),
                         Scalar(true), Scalar(-1)})
    EXPECT_TRUE(is_right(compared, {{0, boolean, {700}}}, {{slot, int8, {700}}}, k, by_function(compared)));
}

TEST_P(Plans, EachKindRunsOnItsArraysInOrder) {
  Array const out{0, int64, {30, 30}};
  Array const row{0, int64, {30}};
  Array const a{slot + 8, int64, {30, 30}};
  Array const b{2 * slot, int64, {30, 30}};
  View const elsewhere = on_device({4 * slot, int64, {30, 30}});
  View const model = on_device({3 * slot, int64, {30, 30}});
  auto const first = [](auto const& operands) { return *operands[0].view(); };
  EXPECT_TRUE(is_right(Expression("A.T"), {out}, {a}, 0, [&](auto const& to, auto const& from) {
    Plan::copy(elsewhere, model.transposed()).run(to[0], first(from).transposed());
  }));
  EXPECT_TRUE(is_right(Expression("sum(A, axis=0)"), {row}, {a}, 0, [&](auto const& to, auto const& from) {
    Plan::sum(on_device({4 * slot, int64, {30}}), model, 0).run(to[0], first(from));
  }));
  EXPECT_TRUE(is_right(Expression("A @ B"), {out}, {a, b}, 0, [&](auto const& to, auto const& from) {
    Plan::matmul(elsewhere, model, model).run(to[0], first(from), *from[1].view());
  }));
  for (std::int64_t const rows : {300, 700}) {
    Array const array{0, int32, {rows, 700}};
    Plan const plan = Plan::transpose_inplace(on_device({2 * slot, int32, array.shape}));
    EXPECT_TRUE(is_right(Expression("A.T"), {{0, int32, {700, rows}}}, {array}, 0,
                         [&](auto const& /*to*/, auto const& /*from*/) { plan.run(on_device(array)); }));
  }
}

TEST_P(Plans, SeveralResultsShareWorkAndMayBeEmpty) {
  Array const a{slot, int32, {40, 50}};
  for (char const* const text : {"max(A, axis=0), max(A, axis=0)", "max(A, axis=0), max(A, axis=0) + k",
                                 "A.T.min(axis=1), max(A, axis=0)"}) {
    Expression const expression(text);
    EXPECT_TRUE(is_right(expression, {{slot, int32, {50}}, {0, int32, {50}}}, {a}, 2,
                         [&](auto const& to, auto const& from) { evaluate(to, expression, from); }));
  }
  Expression const expression("A, B + k");
  EXPECT_TRUE(
      is_right(expression, {{0, int32, {0}}, {0, int32, a.shape}}, {{0, int32, {0}}, a}, 2,
               [&](auto const& to, auto const& from) { evaluate({to[0], to[1]}, expression, from); }));
}

TEST_P(Plans, TheWorkspaceIsAskedForInOnePiece) {
  int const columns = device() == Device::cpu() ? 20 : 200;  // Too few for the steps to be joined.
  View const out = on_device({0, float32, {100, columns}});
  View const in = on_device({slot, float32, {100, columns}});
  EXPECT_EQ(Plan::copy(out, in).workspace_bytes(), 0);
  Plan const plan(Expression("(A - max(A, axis=1, keepdims=True)) * min(A, axis=1, keepdims=True)"), {out},
                  {{"A", in}});
  RecordingAllocator allocator;
  plan.run({out}, {{"A", in}}, {.allocator = &allocator});
  device::synchronize(device());
  EXPECT_GE(plan.workspace_bytes(), 800);
  EXPECT_EQ(allocator.requests, std::vector{plan.workspace_bytes()});
}

TEST_P(Plans, OtherLayoutsAndOptionsAreErrors) {
  View const out = on_device({0, int32, {3, 3}});
  View const in = on_device({slot, int32, {3, 3}});
  Plan const plan(Expression("A * k"), out, {{"A", in}, {"k", 2}});
  auto const refuses = [&](Operands operands, char const* words, Options const& options = {}) {
    return throws([&] { plan.run(out, operands, options); }, words);
  };
  EXPECT_TRUE(refuses({{"A", in.transposed()}, {"k", 2}},
                      "A was planned as int32 of shape (3, 3) with byte strides (12, 4)"));
  EXPECT_TRUE(refuses({{"A", on_device({slot, int32, {1, 3}})}, {"k", 2}}, "but is int32 of shape (1, 3)"));
  EXPECT_TRUE(refuses({{"A", in}, {"k", in}}, "k was planned as a scalar"));
  EXPECT_TRUE(refuses({{"A", in}}, "no operand is named 'k'"));
  EXPECT_TRUE(refuses({{"A", in}, {"k", 2}}, "cannot change the plan's dtype", {.dtype = int64}));
  EXPECT_TRUE(throws([&] { Plan::copy(out, in).run(out, in, in); },
                     "the plan takes 1 output and 1 input, not 1 and 2"));
  EXPECT_TRUE(throws([&] { Plan::copy(out, on_device({slot, int32, {2}})); }, "does not broadcast"));
  Expression const two("A, -A");
  EXPECT_TRUE(
      throws([&] { evaluate({out, out.transposed()}, two, {{"A", in}}); }, "outputs 0 and 1 overlap"));
  EXPECT_TRUE(throws([&] { evaluate({out}, two, {{"A", in}}); }, "has 2 results, but this call takes 1"));
}

INSTANTIATE_TEST_SUITE_P(On, Plans, testing::Values("cpu", "gpu"), device_name);

TEST(PlanCache, ThreadsShareAPlanAndOutliveEviction) {
  std::vector<int> const in{1, 2, 3, 4, 5, 6};
  std::vector<int> model(6);
  Plan const plan(Expression("A.T * k"), view(model.data(), {3, 2}),
                  {{"A", view(in.data(), {2, 3})}, {"k", 0}});
  std::vector<std::jthread> threads;
  for (int k = 1; k <= 3; ++k) {
    threads.emplace_back([&, k] {
      std::vector<int> out(700);
      for (int size = 1; size < 700; ++size) {
        copy(view(out.data(), {size}), view(&size, {}));
        ASSERT_EQ(out[size - 1], size);
        plan.run(view(out.data(), {3, 2}), {{"A", view(in.data(), {2, 3})}, {"k", k}});
        ASSERT_EQ(out[1], 4 * k);
      }
    });
  }
}

}  // namespace
}  // namespace transom::test

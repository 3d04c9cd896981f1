#include "helpers.hpp"

namespace {

TEST(CPlan, IsMadeFromLayoutsAloneAndRunsOnData) {
  Six const a{1, 2, 3, 4, 5, 6};
  Six sums{};
  Six negated{};
  transom_expression* expression = nullptr;
  ASSERT_EQ(transom_expression_create(&expression, "A.T + k, -A"), TRANSOM_OK);
  transom_view const in = matrix(a, 2, 3);
  std::array<transom_operand, 2> operands{
      {{"A", TRANSOM_OPERAND_VIEW, {&in}}, {"k", TRANSOM_OPERAND_INTEGER, {.integer = 0}}}};
  std::array<transom_view, 2> outputs{};
  EXPECT_EQ(outcome(transom_expression_result(outputs.data(), expression, 2, operands.data(), nullptr)),
            "1: evaluate: the expression has 2 results, but this call takes 1");
  ASSERT_EQ(transom_expression_results(2, outputs.data(), expression, 2, operands.data(), nullptr),
            TRANSOM_OK);
  transom_plan* plan = nullptr;
  ASSERT_EQ(transom_plan_evaluate(&plan, expression, 2, outputs.data(), 2, operands.data(), nullptr),
            TRANSOM_OK);
  transom_expression_destroy(expression);

  EXPECT_EQ(transom_plan_run(plan, 2, outputs.data(), 2, operands.data(), nullptr), TRANSOM_INVALID_ARGUMENT);
  outputs[0].data = sums.data();
  outputs[1].data = negated.data();
  operands[1].value.integer = 10;
  EXPECT_EQ(transom_plan_run(plan, 2, outputs.data(), 2, operands.data(), nullptr), TRANSOM_OK);
  EXPECT_EQ(sums, (Six{11, 14, 12, 15, 13, 16}));
  EXPECT_EQ(negated, (Six{-1, -2, -3, -4, -5, -6}));
  transom_plan_destroy(plan);
}

TEST(CPlan, OtherKindsTakeTheirInputsInOrder) {
  Six a{1, 2, 3, 4, 5, 6};
  Six result{};
  transom_view const wide = matrix(a, 2, 3);
  transom_view const tall = matrix(a, 3, 2);
  std::array<transom_operand, 2> const inputs{
      {{nullptr, TRANSOM_OPERAND_VIEW, {&wide}}, {nullptr, TRANSOM_OPERAND_VIEW, {&tall}}}};
  transom_plan* plan = nullptr;
  auto const run_once = [&](transom_view const& out, std::size_t count) {
    EXPECT_EQ(transom_plan_run(plan, 1, &out, count, inputs.data(), nullptr), TRANSOM_OK)
        << transom_last_error();
    transom_plan_destroy(plan);
  };

  transom_view out = matrix(result, 2, 2);
  ASSERT_EQ(transom_plan_matmul(&plan, &out, &wide, &tall, nullptr), TRANSOM_OK);
  run_once(out, 2);
  EXPECT_EQ(result, (Six{22, 28, 49, 64, 0, 0}));

  EXPECT_EQ(transom_plan_copy(&plan, &out, &wide, nullptr), TRANSOM_INVALID_ARGUMENT);
  EXPECT_EQ(plan, nullptr);
  out = matrix(result, 2, 3);
  ASSERT_EQ(transom_plan_copy(&plan, &out, &wide, nullptr), TRANSOM_OK);
  run_once(out, 1);
  EXPECT_EQ(result, a);

  std::int64_t total = 0;
  ASSERT_EQ(transom_make_view(&out, &total, {TRANSOM_KIND_SIGNED_INTEGER, 8}, 0, nullptr, nullptr, {}),
            TRANSOM_OK);
  ASSERT_EQ(transom_plan_sum(&plan, &out, &wide, 0, nullptr, nullptr), TRANSOM_OK);
  run_once(out, 1);
  EXPECT_EQ(total, 21);

  ASSERT_EQ(transom_plan_transpose_inplace(&plan, &wide, nullptr, nullptr), TRANSOM_OK);
  std::size_t bytes = 0;
  EXPECT_EQ(transom_plan_workspace_bytes(&bytes, plan), TRANSOM_OK);
  EXPECT_GE(bytes, sizeof a);
  run_once(wide, 0);
  EXPECT_EQ(a, (Six{1, 4, 2, 5, 3, 6}));
}

}  // namespace

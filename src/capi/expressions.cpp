// Expressions, sums and matmuls, for C.
#include <algorithm>
#include <span>
#include <vector>

#include "capi/adapters.hpp"
#include "exec/evaluate.hpp"
#include "transom/expression.hpp"
#include "transom/matmul.hpp"
#include "transom/sum.hpp"

using namespace transom;
using namespace transom::capi;

namespace {

Device device_of_operands(Expression const& expression, std::span<Operand const> operands) {
  for (Operand const& operand : operands) {
    bool const is_used = std::ranges::count(expression.names(), operand.name()) > 0;
    if (is_used && operand.view() != nullptr) return operand.view()->device();
  }
  return {};
}

}  // namespace

transom_status transom_expression_create(transom_expression** result, char const* text) {
  return status_of([&] {
    required(result, "expression: result") = nullptr;
    *result = new transom_expression{Expression(&required(text, "expression: text"))};
  });
}

void transom_expression_destroy(transom_expression* expression) { delete expression; }

transom_status transom_expression_results(size_t count, transom_view* results,
                                          transom_expression const* expression, size_t operand_count,
                                          transom_operand const* operands, transom_options const* options) {
  return status_of([&] {
    Expression const& parsed = required(expression, "evaluate: expression").parsed;
    std::vector<Operand> const given = to_operands(operand_count, operands);
    std::vector const all = parsed.results(given, AdaptedOptions(options, "evaluate").get());
    exec::Evaluation::of(parsed)->check_output_count(all.size(), count);
    transom_view* next = &required(results, "evaluate: result");
    for (auto const& [shape, dtype] : all) {
      // A C++ view cannot be without data, so it borrows an address for a moment.
      *next = to_c(ConstView(next, dtype, shape, device_of_operands(parsed, given)));
      next++->data = nullptr;
    }
  });
}

transom_status transom_expression_result(transom_view* result, transom_expression const* expression,
                                         size_t operand_count, transom_operand const* operands,
                                         transom_options const* options) {
  return transom_expression_results(1, result, expression, operand_count, operands, options);
}

transom_status transom_evaluate(transom_view const* out, transom_expression const* expression,
                                size_t operand_count, transom_operand const* operands,
                                transom_options const* options) {
  return status_of([&] {
    AdaptedOptions adapted(options, "evaluate");
    evaluate(from_c(required(out, "evaluate: out")), required(expression, "evaluate: expression").parsed,
             to_operands(operand_count, operands), adapted.get());
  });
}

transom_status transom_sum(transom_view const* out, transom_view const* in, size_t axis_count,
                           int64_t const* axes, transom_options const* options) {
  return status_of([&] {
    AdaptedOptions adapted(options, "sum");
    Axes const over = to_sum_axes(axis_count, axes);
    sum(from_c(required(out, "sum: out")), from_c(required(in, "sum: in")), over, adapted.get());
  });
}

transom_status transom_matmul(transom_view const* out, transom_view const* a, transom_view const* b,
                              transom_options const* options) {
  return status_of([&] {
    AdaptedOptions adapted(options, "matmul");
    matmul(from_c(required(out, "matmul: out")), from_c(required(a, "matmul: a")),
           from_c(required(b, "matmul: b")), adapted.get());
  });
}

transom_status transom_prepare(transom_device device) {
  return status_of([&] { prepare(from_c(device)); });
}

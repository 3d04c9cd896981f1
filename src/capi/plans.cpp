// Plans, for C.
#include <deque>

#include "capi/adapters.hpp"
#include "expr/lower/bindings.hpp"
#include "transom/plan.hpp"

struct transom_plan {  // NOLINT(readability-identifier-naming)
  transom::Plan compiled;
  bool has_names;
};

using namespace transom;
using namespace transom::capi;

namespace {

/// A plan reads no element, so a view that it is made from may have no data. Each such is an array of its
/// own.
class Layouts {
 public:
  transom_view const* operator()(transom_view const* view, std::string_view name) {
    transom_view& copy = views_.emplace_back(required(view, name));
    if (copy.data == nullptr) copy.data = phantom(static_cast<int>(views_.size()));
    return &copy;
  }

  View view(transom_view const* given, std::string_view name) { return from_c(*(*this)(given, name)); }

 private:
  std::deque<transom_view> views_;
};

/// `make(layouts, options)` gives the plan.
template <class Make>
transom_status create_plan(transom_plan** result, transom_options const* options, bool has_names,
                           Make const& make) {
  return status_of([&] {
    required(result, "plan: result") = nullptr;
    Layouts layouts;
    AdaptedOptions adapted(options, "plan");
    *result = new transom_plan{make(layouts, adapted.get()), has_names};
  });
}

}  // namespace

transom_status transom_plan_evaluate(transom_plan** result, transom_expression const* expression,
                                     size_t output_count, transom_view const* outputs, size_t operand_count,
                                     transom_operand const* operands, transom_options const* options) {
  return create_plan(result, options, true, [&](Layouts& layouts, Options const& adapted) {
    std::vector<View> views;
    while (views.size() < output_count)
      views.push_back(layouts.view(&required(outputs, "plan: outputs") + views.size(), ""));
    std::vector<transom_operand> inputs;
    while (inputs.size() < operand_count) {
      transom_operand& input = inputs.emplace_back((&required(operands, "plan: operands"))[inputs.size()]);
      if (input.kind == TRANSOM_OPERAND_VIEW)
        input.value.view = layouts(input.value.view, "plan: an operand's view");
    }
    return Plan(required(expression, "plan: expression").parsed, views,
                to_operands(operand_count, inputs.data()), adapted);
  });
}

transom_status transom_plan_copy(transom_plan** result, transom_view const* out, transom_view const* in,
                                 transom_options const* options) {
  return create_plan(result, options, false, [&](Layouts& layouts, Options const& adapted) {
    return Plan::copy(layouts.view(out, "copy: out"), layouts.view(in, "copy: in"), adapted);
  });
}

transom_status transom_plan_sum(transom_plan** result, transom_view const* out, transom_view const* in,
                                size_t axis_count, int64_t const* axes, transom_options const* options) {
  return create_plan(result, options, false, [&](Layouts& layouts, Options const& adapted) {
    return Plan::sum(layouts.view(out, "sum: out"), layouts.view(in, "sum: in"),
                     to_sum_axes(axis_count, axes), adapted);
  });
}

transom_status transom_plan_matmul(transom_plan** result, transom_view const* out, transom_view const* a,
                                   transom_view const* b, transom_options const* options) {
  return create_plan(result, options, false, [&](Layouts& layouts, Options const& adapted) {
    return Plan::matmul(layouts.view(out, "matmul: out"), layouts.view(a, "matmul: a"),
                        layouts.view(b, "matmul: b"), adapted);
  });
}

transom_status transom_plan_transpose_inplace(transom_plan** result, transom_view const* array,
                                              int64_t const* axes, transom_options const* options) {
  return create_plan(result, options, false, [&](Layouts& layouts, Options const& adapted) {
    View const given = layouts.view(array, "transpose_inplace: array");
    return Plan::transpose_inplace(given, axes == nullptr ? Axes::all() : to_dims(axes, given.rank()),
                                   adapted);
  });
}

transom_status transom_plan_run(transom_plan const* plan, size_t output_count, transom_view const* outputs,
                                size_t operand_count, transom_operand const* operands,
                                transom_options const* options) {
  return status_of([&] {
    auto const& [compiled, has_names] = required(plan, "run: plan");
    AdaptedOptions adapted(options, "run");
    std::vector<View> views;
    while (views.size() < output_count)
      views.push_back(from_c((&required(outputs, "run: outputs"))[views.size()]));
    compiled.run(views, to_operands(operand_count, operands, has_names), adapted.get());
  });
}

transom_status transom_plan_workspace_bytes(size_t* bytes, transom_plan const* plan) {
  return status_of([&] {
    required(bytes, "workspace_bytes: bytes") =
        required(plan, "workspace_bytes: plan").compiled.workspace_bytes();
  });
}

void transom_plan_destroy(transom_plan* plan) { delete plan; }

// Expressions as operations. A sum and a matmul are the smallest ones.
#pragma once

#include "exec/operation.hpp"
#include "expr/derive/transforms.hpp"
#include "expr/parse/syntax.hpp"
#include "transom/expression.hpp"
#include "transom/sum.hpp"

namespace transom::exec {

/// Its inputs are in the order of the syntax's names.
class Evaluation final : public Operation {
 public:
  /// `name` is a literal. `transforms` are for `expr::parse_transforms`.
  Evaluation(std::string_view name, expr::Syntax syntax, std::string_view transforms = {});

  static std::shared_ptr<Evaluation const> const& of(Expression const& expression);
  static Evaluation sum(View const& out, ConstView const& in, Axes const& axes);
  static Evaluation matmul(std::optional<std::uint64_t> modulus = {}) {
    return {"matmul", expr::matmul_call(modulus)};
  }

  [[nodiscard]] expr::Syntax const& syntax() const { return syntax_; }
  [[nodiscard]] expr::Graph graph(Operands operands, std::optional<DType> dtype) const;

  /// Throws unless a call takes as many outputs as there are results.
  void check_output_count(std::size_t results, std::size_t count) const;

  /// What its one output must be. It throws if there are several.
  [[nodiscard]] Expression::Result result(Operands operands, std::optional<DType> dtype) const;

  /// Puts the outputs and then the operands that it names in `arguments`, which point into them.
  [[nodiscard]] Call call(Outputs outputs, Operands operands, Options const& options,
                          Arguments& arguments) const;

  /// The reverse, for a call's inputs.
  [[nodiscard]] std::vector<Operand> operands_of(std::span<Argument const> inputs) const;

  void run(Outputs outputs, Operands operands, Options const& options) const;

  /// The same with no plan, on a back end that can reach every view's memory and supplies the scratch.
  void run_on(expr::Backend& backend, Outputs outputs, Operands operands, Options const& options = {}) const;

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] std::string_view key() const override { return key_; }
  [[nodiscard]] bool has_matmul() const override { return has_matmul_; }
  [[nodiscard]] std::string name_of(std::size_t argument, Call const& call) const override;
  void check(Call const& call) const override;
  expr::ScalarProgram lower(expr::DeviceBackend& backend, Call const& call) const override {
    return schedule(backend, call);
  }

 private:
  expr::ScalarProgram schedule(expr::Backend& backend, Call const& call) const;

  std::string_view name_;
  expr::Syntax syntax_;
  std::vector<expr::Transform> transforms_;
  std::string key_;
  bool has_matmul_ = false;
};

/// `transom::evaluate` on a back end of the caller's choice. Of the options, only `dtype` counts.
inline void evaluate_with(expr::Backend& backend, Outputs outputs, Expression const& expression,
                          Operands operands, Options const& options = {}) {
  Evaluation::of(expression)->run_on(backend, outputs, operands, options);
}

}  // namespace transom::exec

// A program as it was written: no types and no shapes yet, since those depend on the operands. A name that is
// assigned stands for its node. Operations that are functions of their own, such as `sum`, make theirs with
// no text to parse.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/dtypes.hpp"
#include "expr/parse/builtins.hpp"
#include "expr/parse/number.hpp"
#include "expr/parse/site.hpp"
#include "transom/dims.hpp"

namespace transom::expr {

inline constexpr std::size_t max_text_bytes = 64 << 10;
inline constexpr std::size_t max_operands = 32;
inline constexpr std::size_t max_results = 32;
inline constexpr std::size_t max_nodes = 8192;
inline constexpr std::size_t max_items = 256;  ///< Of a tuple.
inline constexpr int max_nesting = 128;

/// Those of a tuple. A list has square ones, and a method's arguments, as in `x.transpose(1, 0)`, have none.
enum class Brackets { round, square, none };

struct Syntax {
  enum class Form {
    operand,    ///< Number `name` of `names`.
    literal,    ///< `number`.
    none,       ///< `None`.
    ellipsis,   ///< `...`.
    string,     ///< `word`.
    dtype,      ///< `type`.
    tuple,      ///< Or a list.
    spread,     ///< `*x`, among the items of a tuple.
    unpacked,   ///< Its argument, which must be a tuple of `name` items.
    slice,      ///< Of a start, a stop and a step.
    subscript,  ///< `x[i]`.
    positive,   ///< `+x`.
    symbol,     ///< `op` as an operator or attribute, which Python itself works out on numbers.
    reflected,  ///< The same with its arguments swapped: `>` and `>=`.
    function,   ///< `op` as a function of NumPy's.
    cast,       ///< Of an array and a dtype.
    reduction,  ///< `reduction` of an array, its axes, `keepdims` and, but for `min` and `max`, a dtype.
    matmul,     ///< `a @ b`, and as a function also a modulus.
    call,       ///< `builtin`, with an argument for each parameter.
  };

  struct Node {
    Form form = Form::operand;
    Op op = Op::input;
    Reduce reduction = {};
    Builtin builtin = {};
    Span mark = {};    ///< Where the caret goes.
    Span extent = {};  ///< With its arguments.
    std::vector<int> arguments = {};
    std::size_t name = 0;
    Number number = {};
    Type type = Type::boolean;
    std::string word = {};
    Brackets brackets = Brackets::round;

    [[nodiscard]] bool is_product() const {
      return form == Form::matmul ||
             (form == Form::call && (builtin == Builtin::einsum || builtin == Builtin::tensordot ||
                                     builtin == Builtin::matrix_power));
    }
  };

  std::string text;
  std::vector<std::string> names;
  /// Each comes after its arguments, so that no later pass has to recurse.
  std::vector<Node> nodes = {};
  /// An array, or a tuple of them.
  int result = 0;
  /// For the first results, the name that each was written as or assigned to. It is empty if there is none.
  std::vector<std::string> result_names = {};

  [[nodiscard]] bool may_have_matmul() const;
  [[nodiscard]] bool has_modulus(Node const& node) const;

  /// Appends a node, which becomes the result.
  int add(Node node);
  int add_integer(std::int64_t value) { return add({.form = Form::literal, .number = Integer{value}}); }
};

/// Equal only for two that compute the same from operands in the order of their names.
[[nodiscard]] std::string key_of(Syntax const& syntax);

/// `sum(x, axis=axes, keepdims=keepdims)`. No axes means all.
[[nodiscard]] Syntax sum_call(std::optional<Dims> const& axes, bool keepdims);

/// `a @ b`. A modulus of 0 stands for 2^64.
[[nodiscard]] Syntax matmul_call(std::optional<std::uint64_t> modulus = {});

}  // namespace transom::expr

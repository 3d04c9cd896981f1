// An expression as it was written: no types and no shapes yet, since those depend on the operands. Operations
// that are functions of their own, such as `sum`, make theirs with no text to parse.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "expr/parse/number.hpp"
#include "expr/parse/site.hpp"
#include "transom/dims.hpp"

namespace transom::expr {

inline constexpr std::size_t max_text_bytes = 64 << 10;
inline constexpr std::size_t max_operands = 32;
inline constexpr std::size_t max_results = 32;
inline constexpr std::size_t max_nodes = 1024;
inline constexpr int max_nesting = 128;

struct Syntax {
  enum class Form {
    operand,           ///< Number `name` of `names`.
    literal,           ///< `number`.
    positive,          ///< `+x`.
    symbol,            ///< `op` as an operator or attribute, which Python itself works out on numbers.
    reflected,         ///< The same with its arguments swapped: `>` and `>=`.
    function,          ///< `op` as a function of NumPy's, whose result always has a dtype.
    conj_method,       ///< `x.conj()`, which unlike `conj(x)` leaves a bool a bool.
    cast,              ///< To `type`.
    transpose,         ///< By `axes`.
    matrix_transpose,  ///< `x.mT`.
    reduction,         ///< `reduction`, over `axes`.
    matmul,            ///< `a @ b`.
  };

  struct Node {
    Form form = Form::operand;
    Op op = Op::input;
    Reduce reduction = {};
    Span mark = {};    ///< Where the caret goes.
    Span extent = {};  ///< With its arguments.
    std::array<int, 3> arguments = {};
    std::size_t name = 0;
    Number number = {};
    Type type = Type::boolean;
    std::optional<std::vector<std::int64_t>> axes = {};
    bool bare_axes = false;  ///< In no tuple: `axis=0` or `x.transpose(1, 0)`.
    bool keepdims = false;
  };

  std::string text;
  std::vector<std::string> names;
  /// Each comes after its arguments, so that no later pass has to recurse. The last is a result.
  std::vector<Node> nodes;
  /// In a tuple of results, the nodes of all but the last.
  std::vector<int> leading_results = {};
};

/// Equal only for two that compute the same from operands in the order of their names.
[[nodiscard]] std::string key_of(Syntax const& syntax);

/// `sum(x, axis=axes, keepdims=keepdims)`. No axes means all.
[[nodiscard]] Syntax sum_call(std::optional<Dims> const& axes, bool keepdims);

/// `a @ b`.
[[nodiscard]] Syntax matmul_call();

}  // namespace transom::expr

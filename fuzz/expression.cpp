// An expression is refused with a short message, or else has the value that the reference gives it.
#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "core/dtypes.hpp"
#include "exec/evaluate.hpp"
#include "expr/parse/syntax.hpp"
#include "reference/verify.hpp"
#include "targets.hpp"
#include "transom/transom.hpp"

namespace {

using namespace transom;

/// `a` to `o` have one dtype each, and all the arrays share one buffer. `H` is too large to compute on.
std::vector<Operand> fuzzed_operands() {
  static std::array<std::uint8_t, 512> bytes;
  std::ranges::generate(bytes, [byte = 1]() mutable { return byte = (byte * 73 + 41) % 251; });
  std::array<Dims, 5> const shapes{{{3, 3}, {3}, {3, 1}, {3, 3, 3}, {}}};
  std::vector<Operand> operands{{"E", ConstView(nullptr, float32, {0, 3})},
                                {"H", ConstView(bytes.data(), int8, {std::int64_t{1} << 31, 1}, {0, 0})},
                                {"O", ConstView(bytes.data(), DType::opaque(3), {2, 3})},
                                {"t", true},
                                {"u", UINT64_MAX},
                                {"v", -3},
                                {"x", 2.5},
                                {"z", std::complex(1.0, -2.0)}};
  for (int type = 0; type < math::type_count; ++type) {
    operands.emplace_back(
        std::string(1, static_cast<char>('a' + type)),
        ConstView(&bytes[type], to_dtype(static_cast<Type>(type)), shapes[type % shapes.size()]));
  }
  return operands;
}

void check_message(std::string_view message, std::string_view text) {
  fuzz::require(message.size() < 1000 + text.size(), "a message quotes little");
  fuzz::require(text.empty() || text.size() > expr::max_text_bytes || message.ends_with('^'),
                "a mistake has a caret");
  while (!message.empty()) {
    std::size_t const bytes = expr::first_character(message).bytes;
    fuzz::require(bytes != 0, "a message is UTF-8");
    message.remove_prefix(bytes);
  }
}

}  // namespace

void transom::fuzz::expression(std::string_view input) {
  static std::vector<Operand> const operands = fuzzed_operands();
  try {
    Expression const expression(input);
    expr::Graph const graph = exec::Evaluation::of(expression)->graph(operands, std::nullopt);
    auto const is_large = [](expr::GraphNode const& node) { return expr::size_of(node.shape) > 1000; };
    if (std::ranges::any_of(graph.nodes, is_large)) return;
    std::deque<std::vector<std::byte>> memory;
    std::vector<View> outputs;
    for (auto const& [shape, dtype] : expression.results(operands))
      outputs.emplace_back(memory.emplace_back(1000 * dtype.size()).data(), dtype, shape);
    evaluate(outputs, expression, operands);
    for (std::size_t which = 0; which < outputs.size(); ++which) {
      reference::Verdict const verdict = reference::verify(outputs[which], expression, operands, {}, which);
      require(verdict.wrong == 0, verdict.example);
    }
  } catch (Error const& error) {
    check_message(error.what(), input);
    throw;
  }
}

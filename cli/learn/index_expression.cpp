// There is no tree: the parser computes each part for all the block's threads as it reads it.
#include "learn/index_expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <string>
#include <utility>

#include "arch/launches.hpp"
#include "shared_options.hpp"

namespace transom::cli {
namespace {

constexpr std::size_t longest_index = 1000;  // This bounds the parser's depth too.

/// A fault is carried along and not thrown, since `?:`, `&&` and `||` may yet discard it.
struct IndexValue {
  std::int64_t number = 0;
  char const* fault = nullptr;
};

using IndexValues = std::vector<IndexValue>;

struct IndexOperator {
  std::string_view text;
  int precedence;
};

/// C's. Those of two characters come first.
constexpr IndexOperator index_operators[] = {
    {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"|", 3},
    {"^", 4},  {"&", 5},  {"<", 7},  {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

IndexValue index_arithmetic(std::string_view op, std::int64_t a, std::int64_t b) {
  constexpr IndexValue overflow{.fault = "overflows 64 bits"};
  std::int64_t result = 0;
  if (op == "+") return __builtin_add_overflow(a, b, &result) ? overflow : IndexValue{result};
  if (op == "-") return __builtin_sub_overflow(a, b, &result) ? overflow : IndexValue{result};
  if (op == "*") return __builtin_mul_overflow(a, b, &result) ? overflow : IndexValue{result};
  if (op == "/" || op == "%") {
    if (b == 0) return {.fault = "divides by zero"};
    if (a == INT64_MIN && b == -1) return overflow;
    return {op == "/" ? a / b : a % b};
  }
  if (b < 0 || b > 63) return {.fault = "shifts by less than 0 or more than 63"};
  if (op == ">>") return {a >> b};
  return a << b >> b == a ? IndexValue{a << b} : overflow;
}

IndexValue index_operation(std::string_view op, IndexValue left, IndexValue right) {
  if (left.fault != nullptr) return left;
  std::int64_t const a = left.number;
  std::int64_t const b = right.number;
  auto const truth = [](bool holds) { return IndexValue{holds ? 1 : 0}; };
  if ((op == "&&" && a == 0) || (op == "||" && a != 0)) return truth(a != 0);
  if (right.fault != nullptr) return right;
  if (op == "&&" || op == "||") return truth(b != 0);
  if (op == "==" || op == "!=") return truth((a == b) == (op == "=="));
  if (op == "<" || op == ">=") return truth((a < b) == (op == "<"));
  if (op == ">" || op == "<=") return truth((a > b) == (op == ">"));
  if (op == "&") return {a & b};
  if (op == "|") return {a | b};
  if (op == "^") return {a ^ b};
  return index_arithmetic(op, a, b);
}

hardware::Dim3 thread_index_of(std::int64_t thread, hardware::Dim3 const& block) {
  return {thread % block.x, thread / block.x % block.y, thread / block.x / block.y};
}

std::optional<std::int64_t> value_of_name(std::string_view name, std::int64_t thread,
                                          BlockPlace const& place) {
  if (name == "tid") return thread;
  if (name == "lane") return thread % place.warp_size;
  if (name == "warp") return thread / place.warp_size;
  if (name == "warpSize") return place.warp_size;
  std::string_view const vector = name.substr(0, name.size() - 1);
  hardware::Dim3 value = thread_index_of(thread, place.block);
  if (vector == "b" || vector == "blockIdx.") {
    value = place.block_index;
  } else if (vector == "blockDim.") {
    value = place.block;
  } else if (vector == "gridDim.") {
    value = place.grid;
  } else if (vector != "t" && vector != "threadIdx.") {
    return std::nullopt;
  }
  if (name.back() == 'x') return value.x;
  if (name.back() == 'y') return value.y;
  return name.back() == 'z' ? std::optional(value.z) : std::nullopt;
}

void require_size_for(std::string_view name, BlockPlace const& place) {
  bool const needs_block = name.starts_with("blockDim.") || name == "ty" || name == "tz" ||
                           name == "threadIdx.y" || name == "threadIdx.z";
  if (needs_block && !place.is_block_given)
    throw UsageError(
        fmt::format("INDEX has {}, so the answer depends on the block; give --block, such as 32x8", name));
  if (name.starts_with("gridDim.") && !place.is_grid_given)
    throw UsageError(
        fmt::format("INDEX has {}, so the answer depends on the grid; give --grid, such as 64x64", name));
}

class IndexParser {
 public:
  IndexParser(std::string_view text, BlockPlace const& place) : text_(text), place_(place) {}

  IndexValues whole() {
    IndexValues values = conditional();
    if (!rest().empty()) refuse("an operator was expected");
    for (std::string_view const name : names_) require_size_for(name, place_);
    return values;
  }

  [[nodiscard]] std::vector<std::int64_t> const& pitches() const { return pitches_; }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    throw UsageError(fmt::format(
        "INDEX: {}\n  {}\n  {:>{}}\n"
        "An index is made of whole numbers; tx, ty, tz, bx, by, bz, tid, lane, warp and warpSize;\n"
        "threadIdx, blockIdx, blockDim and gridDim with .x, .y or .z; parentheses; and\n"
        "+ - * / % << >> & | ^ ~ ! < <= > >= == != && || ?: as in C.",
        problem, text_, '^', at_ + 1));
  }

  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_.substr(at_);
  }

  bool accept(char wanted) {
    bool const found = rest().starts_with(wanted);
    if (found) ++at_;
    return found;
  }

  [[nodiscard]] IndexValues for_all(std::int64_t number) const {
    return IndexValues(arch::volume(place_.block), {number});
  }

  IndexValues conditional() {
    IndexValues values = binary(1);
    if (!accept('?')) return values;
    IndexValues const if_true = conditional();
    if (!accept(':')) refuse("a : was expected");
    IndexValues const if_false = conditional();
    for (std::size_t thread = 0; thread < values.size(); ++thread) {
      IndexValue& value = values[thread];
      if (value.fault == nullptr) value = value.number != 0 ? if_true[thread] : if_false[thread];
    }
    return values;
  }

  IndexValues binary(int least_precedence) {
    IndexValues values = unary();
    while (true) {
      auto const* const op = std::ranges::find_if(
          index_operators, [&](IndexOperator const& known) { return rest().starts_with(known.text); });
      if (op == std::end(index_operators) || op->precedence < least_precedence) return values;
      at_ += op->text.size();
      IndexValues const right = binary(op->precedence + 1);
      if (op->text == "*") {
        note_pitch(values);
        note_pitch(right);
      }
      if (op->text == "<<") note_pitch(combined("<<", for_all(1), right));
      values = combined(op->text, std::move(values), right);
    }
  }

  static IndexValues combined(std::string_view op, IndexValues left, IndexValues const& right) {
    for (std::size_t thread = 0; thread < left.size(); ++thread)
      left[thread] = index_operation(op, left[thread], right[thread]);
    return left;
  }

  void note_pitch(IndexValues const& factor) {
    std::int64_t const first = factor.front().number;
    if (first > 1 && std::ranges::all_of(factor, [&](IndexValue value) { return value.number == first; }))
      pitches_.push_back(first);
  }

  IndexValues unary() {
    if (accept('+')) return unary();
    if (accept('-')) return combined("-", for_all(0), unary());
    if (accept('~')) return combined("^", for_all(-1), unary());
    if (accept('!')) return combined("==", for_all(0), unary());
    if (!accept('(')) return word();
    IndexValues values = conditional();
    if (!accept(')')) refuse("a ) was expected");
    return values;
  }

  IndexValues word() {
    std::string_view token = rest();
    auto const is_part = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    };
    token = {token.begin(), std::ranges::find_if_not(token, is_part)};
    if (token.empty()) refuse("a number or a name was expected");
    bool const is_number = token.front() >= '0' && token.front() <= '9';
    IndexValues values = for_all(is_number ? number(token) : 0);
    for (std::int64_t thread = 0; !is_number && thread < std::ssize(values); ++thread) {
      auto const value = value_of_name(token, thread, place_);
      if (!value) refuse(fmt::format("'{}' is not a known name", token));
      values[thread].number = *value;
    }
    if (!is_number) names_.push_back(token);
    at_ += token.size();
    return values;
  }

  /// As in C, 0x is hexadecimal and 0 octal. A suffix changes nothing.
  [[nodiscard]] std::int64_t number(std::string_view token) const {
    std::string_view digits = token.substr(0, token.find_last_not_of("uUlL") + 1);
    int const base =
        digits.starts_with("0x") || digits.starts_with("0X") ? 16 : (digits.starts_with('0') ? 8 : 10);
    if (base == 16) digits.remove_prefix(2);
    std::int64_t value = 0;
    auto const parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size())
      refuse(fmt::format("'{}' is not a whole number below 2^63", token));
    return value;
  }

  std::string_view text_;
  BlockPlace place_;
  std::size_t at_ = 0;
  std::vector<std::int64_t> pitches_;
  std::vector<std::string_view> names_;
};

}  // namespace

BlockIndices evaluate_index(std::string_view text, BlockPlace const& place, std::int64_t largest) {
  if (text.size() > longest_index)
    throw UsageError(fmt::format("INDEX: the limit is {} characters", longest_index));
  IndexParser parser(text, place);
  BlockIndices indices;
  for (IndexValue const value : parser.whole()) {
    if (value.fault != nullptr || value.number < 0 || value.number > largest) {
      hardware::Dim3 const thread = thread_index_of(std::ssize(indices.of_thread), place.block);
      throw UsageError(
          fmt::format("INDEX: '{}' {} for thread {},{},{}. Every thread needs an index from 0 to {}", text,
                      value.fault != nullptr ? value.fault : fmt::format("is {}", value.number), thread.x,
                      thread.y, thread.z, largest));
    }
    indices.of_thread.push_back(value.number);
  }
  indices.pitches = parser.pitches();
  return indices;
}

}  // namespace transom::cli

#include "expr/parse/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

namespace transom::expr {
namespace {

using Form = Syntax::Form;
using enum Usage;

constexpr Word operation(std::string_view name, Op op) {
  constexpr std::array parameters{"", "x", "x1, x2", "condition, x, y"};
  return {name, function, parameters[math::arity(op)], {}, Form::function, op};
}

constexpr Word reduction(std::string_view name, Reduce which) {
  bool const adds = traits_of(which).widening != math::Widen::none;
  return {name, both, adds ? TRANSOM_ADDING : TRANSOM_REDUCING, {}, Form::reduction, combine_of(which),
          which};
}

#define TRANSOM_OPERATION(name, ...) operation(#name, Op::name),
#define TRANSOM_REDUCTION(name, ...) reduction(#name, Reduce::name),
#define TRANSOM_BUILTIN(name, usage, parameters) \
  {#name, usage, parameters, {}, Form::call, Op::input, {}, Builtin::name},

constexpr Word every_word[] = {
    {"astype", both, "x, dtype", {}, Form::cast},
    {"matmul", function, "x1, x2, *, modulus=None", {}, Form::matmul},
    {"real", attribute, "x", {}, Form::symbol, Op::real},
    {"imag", attribute, "x", {}, Form::symbol, Op::imag},
    {"T", attribute, "x", "transpose(x)"},
    {"mT", attribute, "x", "matrix_transpose(x)"},
    {"conj", method, "x", "x.conjugate()"},

    // The operators' names, in NumPy and in the array API standard.
    {"add", function, "a, b", "a + b"},
    {"subtract", function, "a, b", "a - b"},
    {"multiply", function, "a, b", "a * b"},
    {"divide|true_divide", function, "a, b", "a / b"},
    {"floor_divide", function, "a, b", "a // b"},
    {"remainder|mod", function, "a, b", "a % b"},
    {"power|pow", function, "a, b", "a ** b"},
    {"negative", function, "x", "-x"},
    {"positive", function, "x", "+x"},
    {"invert|bitwise_invert|bitwise_not", function, "x", "~x"},
    {"bitwise_and", function, "a, b", "a & b"},
    {"bitwise_or", function, "a, b", "a | b"},
    {"bitwise_xor", function, "a, b", "a ^ b"},
    {"left_shift|bitwise_left_shift", function, "a, b", "a << b"},
    {"right_shift|bitwise_right_shift", function, "a, b", "a >> b"},
    {"equal", function, "a, b", "a == b"},
    {"not_equal", function, "a, b", "a != b"},
    {"less", function, "a, b", "a < b"},
    {"less_equal", function, "a, b", "a <= b"},
    {"greater", function, "a, b", "a > b"},
    {"greater_equal", function, "a, b", "a >= b"},
    {"real", function, "x", "x.real"},
    {"imag", function, "x", "x.imag"},

    // Other names.
    {"absolute", function, "x", "abs(x)"},
    {"conjugate", function, "x", "conj(x)"},
    {"asin", function, "x", "arcsin(x)"},
    {"acos", function, "x", "arccos(x)"},
    {"atan", function, "x", "arctan(x)"},
    {"asinh", function, "x", "arcsinh(x)"},
    {"acosh", function, "x", "arccosh(x)"},
    {"atanh", function, "x", "arctanh(x)"},
    {"atan2", function, "a, b", "arctan2(a, b)"},
    {"around", function, "x, decimals=0", "round(x, decimals)"},
    {"amin", function, TRANSOM_REDUCING, "min(x, axis, keepdims=keepdims)"},
    {"amax", function, TRANSOM_REDUCING, "max(x, axis, keepdims=keepdims)"},
    {"permute_dims", function, "x, axes=None", "transpose(x, axes)"},
    {"concat", function, "arrays, axis=0", "concatenate(arrays, axis)"},
    {"array", function, "x, dtype=None", "asarray(x, dtype)"},
    {"copy", both, "x", "asarray(x)"},

    // Compositions.
    {"square", function, "x", "x ** 2"},
    {"isnan", function, "x", "x != x"},
    {"logical_not", function, "x", "~astype(x, bool)"},
    {"logical_and", function, "a, b", "astype(a, bool) & astype(b, bool)"},
    {"logical_or", function, "a, b", "astype(a, bool) | astype(b, bool)"},
    {"logical_xor", function, "a, b", "astype(a, bool) ^ astype(b, bool)"},
    {"fmin", function, "a, b", "where(isnan(a), b, where(isnan(b), a, minimum(a, b)))"},
    {"fmax", function, "a, b", "where(isnan(a), b, where(isnan(b), a, maximum(a, b)))"},
    {"full_like", function, "x, fill_value, dtype=None",
     "broadcast_to(asarray(fill_value, asarray(x, dtype).dtype), x.shape)"},
    {"zeros_like", function, "x, dtype=None", "full_like(x, 0, dtype)"},
    {"ones_like", function, "x, dtype=None", "full_like(x, 1, dtype)"},
    {"ravel", both, "x", "reshape(x, x.size)"},
    {"flatten", method, "x", "ravel(x)"},
    {"fliplr", function, "x", "flip(x, 1)"},
    {"flipud", function, "x", "flip(x, 0)"},
    {"outer", function, "a, b", "ravel(a)[:, None] * ravel(b)"},
    {"trace", both, "x, offset=0, axis1=0, axis2=1", "sum(diagonal(x, offset, axis1, axis2), -1)"},
    {"count_nonzero", function, TRANSOM_REDUCING, "sum(astype(x, bool), axis, keepdims=keepdims)"},
    {"nansum", function, TRANSOM_ADDING,
     "sum(where(isnan(x), False, x), axis, keepdims=keepdims, dtype=dtype)"},
    {"nanprod", function, TRANSOM_ADDING,
     "prod(where(isnan(x), True, x), axis, keepdims=keepdims, dtype=dtype)"},
    TRANSOM_REDUCTIONS(TRANSOM_REDUCTION) TRANSOM_BUILTINS(TRANSOM_BUILTIN)
        TRANSOM_OPERATIONS(TRANSOM_OPERATION)};

#undef TRANSOM_OPERATION
#undef TRANSOM_REDUCTION
#undef TRANSOM_BUILTIN

/// Takes what comes before the first `separator` off the text.
constexpr std::string_view take_until(std::string_view& text, std::string_view separator) {
  std::size_t const end = std::min(text.find(separator), text.size());
  std::string_view const taken = text.substr(0, end);
  text.remove_prefix(std::min(end + separator.size(), text.size()));
  return taken;
}

/// Calls `visit(word)` once for each name that a program may use.
template <class Visit>
constexpr void for_each_word(Visit const& visit) {
  for (Word word : every_word) {
    if (word.form == Form::function && !traits_of(word.op).is_function) continue;
    for (std::string_view names = word.name; !names.empty(); visit(word)) word.name = take_until(names, "|");
  }
}

constexpr auto words = [] {
  constexpr std::size_t count = [] {
    std::size_t all = 0;
    for_each_word([&](Word const& /*word*/) { ++all; });
    return all;
  }();
  std::array<Word, count> found{};
  std::size_t next = 0;
  for_each_word([&](Word const& word) { found[next++] = word; });
  return found;
}();

template <class T>
struct Named {
  std::string_view name;
  T value;
};

constexpr auto python_types = std::to_array<Named<Type>>({{"int", Type::int64},
                                                          {"float", Type::float64},
                                                          {"complex", Type::complex128},
                                                          {"bool_", Type::boolean}});

constexpr auto numpy_constants =
    std::to_array<Named<double>>({{"e", std::numbers::e},
                                  {"inf", std::numeric_limits<double>::infinity()},
                                  {"nan", std::numeric_limits<double>::quiet_NaN()},
                                  {"pi", std::numbers::pi}});

constexpr auto reserved_words = std::to_array<std::string_view>(
    {"and", "or", "not", "if", "else", "in", "is", "for", "lambda", "None", "True", "False"});

template <class Table>
auto const* find_name(Table const& table, std::string_view name) {
  auto const* const found = std::ranges::find(table, name, &Table::value_type::name);
  return found == table.end() ? nullptr : found;
}

bool serves(Word const& word, Usage usage) {
  return word.usage == usage || (word.usage == both && usage != attribute);
}

Word const* find_word(std::string_view name, Usage usage) {
  auto const* const found =
      std::ranges::find_if(words, [&](Word const& word) { return word.name == name && serves(word, usage); });
  return found == words.end() ? nullptr : found;
}

/// Functions that are a letter apart mean other things: `sort` and `sqrt`, `erfc` and `erf`. So a slip has
/// the same letters in another order or case, or is of a long name, and inside it.
bool may_be_slip(std::string_view name, std::string_view known) {
  auto const same = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
  if (std::ranges::is_permutation(name, known, same)) return true;
  constexpr std::size_t long_name = 7;
  return known.size() >= long_name && !known.starts_with("arc") && !known.starts_with("nan") &&
         known.find('_') == known.npos && name.front() == known.front() && name.back() == known.back() &&
         std::max(name.size(), known.size()) - std::min(name.size(), known.size()) == 1;
}

}  // namespace

std::vector<Parameter> parameters_of(Word const& word) {
  std::vector<Parameter> all;
  bool is_positional = true;
  for (std::string_view rest = word.parameters; !rest.empty();) {
    std::string_view preset = take_until(rest, ", ");
    std::string_view other_name = take_until(preset, "=");
    bool const takes_many = other_name.starts_with('*');
    bool const gathers = other_name.starts_with("**");
    other_name.remove_prefix(gathers ? 2 : takes_many ? 1 : 0);
    std::string_view const name = take_until(other_name, "|");
    if (!name.empty()) all.push_back({name, other_name, preset, is_positional, takes_many, gathers});
    is_positional &= !name.empty();
  }
  return all;
}

std::span<Word const> all_words() { return words; }

Word const& word_at(Site const& site, Usage usage) {
  std::string_view const name = site.spelling();
  if (Word const* const found = find_word(name, usage)) return *found;
  if (usage == method && find_word(name, attribute) != nullptr)
    site.fail("'{0}' is not a method; write x.{0}", name);
  if (usage == method && find_word(name, function) != nullptr)
    site.fail("'{0}' is not a method; write {0}(x)", name);
  if (usage != method && find_word(name, method) != nullptr)
    site.fail("'{0}' is a method; write x.{0}(...)", name);
  if (usage == function && find_word(name, attribute) != nullptr)
    site.fail("'{0}' is not a function; write x.{0}", name);
  std::vector<std::string_view> known;
  for (Word const& word : words) {
    if (serves(word, usage) && (usage == attribute || may_be_slip(name, word.name)))
      known.push_back(word.name);
  }
  std::string const advice = suggestion(name, known);
  site.fail("unknown {} '{}'{}",
            usage == function ? "function"
            : usage == method ? "method"
                              : "attribute",
            name, usage == attribute || advice.ends_with('?') ? advice : "");
}

std::optional<Type> find_type(std::string_view name) {
  if (auto const* const found = find_name(python_types, name)) return found->value;
  std::optional<DType> const dtype = parse_dtype(name);
  return dtype ? to_type(*dtype) : std::nullopt;
}

Type type_at(Site const& site) {
  if (std::optional<Type> const type = find_type(site.spelling())) return *type;
  std::array<std::string, math::type_count> names;
  for (std::size_t at = 0; at < names.size(); ++at) names[at] = to_string(static_cast<Type>(at));
  std::vector<std::string_view> const known(names.begin(), names.end());
  site.fail("unknown dtype '{}'{}", site.spelling(), suggestion(site.spelling(), known));
}

double constant_at(Site const& site) {
  if (auto const* const found = find_name(numpy_constants, site.spelling())) return found->value;
  std::vector<std::string_view> known;
  known.reserve(numpy_constants.size());
  for (auto const& constant : numpy_constants) known.push_back(constant.name);
  site.fail("unknown constant '{}'{}", site.spelling(), suggestion(site.spelling(), known));
}

bool is_constant(std::string_view name) { return find_name(numpy_constants, name) != nullptr; }

bool is_reserved(std::string_view name) { return std::ranges::count(reserved_words, name) != 0; }

}  // namespace transom::expr

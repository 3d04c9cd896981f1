#include "expr/parse/vocabulary.hpp"

#include <algorithm>
#include <limits>
#include <numbers>

#include "core/dtypes.hpp"

namespace transom::expr {
namespace {

using Form = Syntax::Form;

#define TRANSOM_REDUCTION(name, combine, ...) {#name, Form::reduction, Op::combine, 1, Reduce::name},
#define TRANSOM_FUNCTION(name, arity, ...) {#name, Form::function, Op::name, arity},

constexpr auto functions = [] {
  constexpr Word all[] = {{"imag", Form::symbol, Op::imag},
                          {"matmul", Form::matmul, Op::multiply, 2},
                          {"real", Form::symbol, Op::real},
                          {"transpose", Form::transpose},
                          TRANSOM_REDUCTIONS(TRANSOM_REDUCTION) TRANSOM_OPERATIONS(TRANSOM_FUNCTION)};
  constexpr auto is_called = [](Word word) {
    return word.form != Form::function || traits_of(word.op).is_function;
  };
  std::array<Word, std::ranges::count_if(all, is_called)> called{};
  std::ranges::copy_if(all, called.begin(), is_called);
  std::ranges::sort(called, {}, &Word::name);
  return called;
}();

constexpr auto methods =
    std::to_array<Word>({{"astype", Form::cast},
                         {"conj", Form::conj_method},
                         TRANSOM_REDUCTIONS(TRANSOM_REDUCTION){"transpose", Form::transpose}});

#undef TRANSOM_REDUCTION
#undef TRANSOM_FUNCTION

constexpr auto attributes = std::to_array<Word>({
    {"T", Form::transpose},
    {"mT", Form::matrix_transpose},
    {"imag", Form::symbol, Op::imag},
    {"real", Form::symbol, Op::real},
});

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

constexpr auto reserved_words =
    std::to_array<std::string_view>({"and", "or", "not", "if", "else", "in", "is", "for", "lambda", "None"});

template <class Table>
auto const* find_name(Table const& table, std::string_view name) {
  auto const* const found = std::ranges::find(table, name, &Table::value_type::name);
  return found == table.end() ? nullptr : found;
}

template <class Table>
auto const& entry_at(Site const& site, Table const& table, std::string_view sort) {
  if (auto const* const found = find_name(table, site.spelling())) return *found;
  std::vector<std::string_view> known;
  known.reserve(table.size());
  for (auto const& entry : table) known.push_back(entry.name);
  site.fail("unknown {} '{}'{}", sort, site.spelling(), suggestion(site.spelling(), known));
}

}  // namespace

Word const& function_at(Site const& site) {
  if (parse_dtype(site.spelling()) || find_name(python_types, site.spelling()) != nullptr) {
    site.fail("'{0}' is not a function; to cast, write x.astype({0})", site.spelling());
  }
  return entry_at(site, functions, "function");
}

Word const& method_at(Site const& site) {
  std::string_view const name = site.spelling();
  if (find_name(attributes, name) != nullptr) site.fail("'{0}' is not a method; write x.{0}", name);
  if (find_name(methods, name) == nullptr && find_name(functions, name) != nullptr) {
    site.fail("'{0}' is not a method; write {0}(x)", name);
  }
  return entry_at(site, methods, "method");
}

Word const& attribute_at(Site const& site) {
  std::string_view const name = site.spelling();
  if (find_name(methods, name) != nullptr) site.fail("'{0}' is a method; write x.{0}(...)", name);
  return entry_at(site, attributes, "attribute");
}

Type type_at(Site const& site) {
  if (auto const* const found = find_name(python_types, site.spelling())) return found->value;
  std::optional<DType> const dtype = parse_dtype(site.spelling());
  if (std::optional<Type> const type = dtype ? to_type(*dtype) : std::nullopt) return *type;
  std::array<std::string, math::type_count> names;
  for (std::size_t at = 0; at < names.size(); ++at) names[at] = to_string(static_cast<Type>(at));
  std::vector<std::string_view> const known(names.begin(), names.end());
  site.fail("unknown dtype '{}'{}", site.spelling(), suggestion(site.spelling(), known));
}

double constant_at(Site const& site) { return entry_at(site, numpy_constants, "constant").value; }

bool is_constant(std::string_view name) { return find_name(numpy_constants, name) != nullptr; }

bool is_reserved(std::string_view name) { return std::ranges::count(reserved_words, name) != 0; }

}  // namespace transom::expr

// Every reduction is made of the four in the table. Those that read one array are later fused into one pass.
#include "expr/ir/reductions.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "expr/ir/elementwise.hpp"
#include "expr/ir/interpreter.hpp"
#include "expr/ir/movement.hpp"
#include "math/arithmetic.hpp"

namespace transom::expr {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A call whose arguments begin with an array, its axes, `keepdims` and perhaps a dtype. Until `finish`,
/// results keep their reduced axes.
class Reducing {
 public:
  Reducing(TermBuilder& graph, Arguments given) : graph_(graph), given_(given), x(as_array(graph, given[0])) {
    shape_ = graph.shape(x);
    // NumPy lets an array of rank 0 pass for one of rank 1 here.
    bool const is_spared = shape_.empty() && given[1].is_number() && (graph.integer(given[1]) + 1) / 2 == 0;
    for (std::int64_t const axis : is_spared ? Dims{} : graph.axes(given[1], shape_)) {
      axes_.set(axis);
      count *= shape_[axis];
    }
    if (has_dtype()) x = graph.cast(x, graph.type_named(given[3]));
  }

  [[nodiscard]] bool has_dtype() const { return given_.size() > 3 && !given_[3].is_none(); }
  [[nodiscard]] Type type() const { return graph_.type(x); }

  Term finish(int result) {
    return Term::of_node(graph_.flag(given_[2]) ? result : drop_axes(graph_, result, axes_));
  }

  int reduce(Reduce reduction, int terms) {
    Dims const shape = graph_.shape(terms);
    AxisSet long_axes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) long_axes[axis] = axes_[axis] && shape[axis] != 1;
    auto const [combine, identity, widening] = traits_of(reduction);
    Type const result = result_type(reduction, graph_.type(terms));
    Type const wide = accumulator_type(reduction, graph_.type(terms));
    if (count == 0) {
      if (identity != math::Identity::zero && identity != math::Identity::one) fail_empty(name_of(combine));
      return graph_.cast(graph_.constant(wide, identity_of(reduction, wide), reduced_shape(shape, axes_)),
                         result);
    }
    if (long_axes.none() && (identity != math::Identity::zero || !is_inexact(result)))
      return graph_.cast(terms, result);
    terms = graph_.cast(terms, wide);
    // A sum starts from 0.0, and so turns -0.0 into it.
    if (long_axes.none()) return graph_.cast(with(combine, terms, 0.0), result);
    if (reduction != Reduce::prod || !is_inexact(result))
      return graph_.reduce(reduction, terms, long_axes, result);

    // See math/product.hpp.
    int const product = graph_.reduce(reduction, terms, long_axes, wide);
    int const logarithm = graph_.reduce(Reduce::sum, log_of_size(terms), long_axes, part_type(wide));
    return graph_.cast(graph_.apply(Op::rescale, {product, graph_.cast(logarithm, wide)}), result);
  }

  /// `any` is the maximum of truths, and `all` the minimum.
  int truth(Reduce reduction, int terms) {
    if (count != 0) return reduce(reduction, graph_.cast(terms, Type::boolean));
    return graph_.constant(Type::boolean, identity_of(reduction, Type::boolean),
                           reduced_shape(shape_, axes_));
  }

  int mean(bool skips_nan) {
    int const terms = graph_.cast(x, accumulator_type(Reduce::sum, mean_type()));
    int const total = reduce(Reduce::sum, skips_nan ? replace_nan(terms, 0.0) : terms);
    return graph_.apply(Op::divide, {total, terms_counted(skips_nan, graph_.type(total))});
  }

  [[nodiscard]] Type mean_type() const { return is_inexact(type()) ? type() : Type::float64; }

  /// In float64.
  int variance(bool skips_nan) {
    skips_nan &= is_inexact(type());
    double const lost = to_double(graph_.fixed_number(given_[4], "a number"));
    int const freedom =
        with(Op::maximum, with(Op::subtract, terms_counted(skips_nan, Type::float64), lost), 0.0);
    int squares = 0;
    if (!skips_nan) {
      squares = squared_deviations(part(Op::real, x));
      if (is_complex(type()))
        squares = graph_.apply(Op::add, {squares, squared_deviations(part(Op::imag, x))});
      return graph_.apply(Op::divide, {squares, freedom});
    }
    // With NaNs about, no element is sure to be near the mean, so that is found first.
    Type const result = type();
    int const given = std::exchange(x, graph_.cast(x, promote(result, Type::float64)));
    int const deviation = where(is_nan(given), 0.0, graph_.apply(Op::subtract, {x, mean(true)}));
    x = given;
    squares = square(part(Op::real, deviation));
    if (is_complex(result)) squares = graph_.apply(Op::add, {squares, square(part(Op::imag, deviation))});
    int const total = reduce(Reduce::sum, squares);
    return where(with(Op::equal, freedom, 0.0), not_a_number, graph_.apply(Op::divide, {total, freedom}));
  }

  int extreme_skipping_nan(Reduce reduction) {
    if (!is_inexact(type())) return reduce(reduction, x);
    int const found = reduce(reduction, nan_as_loser(reduction));
    return graph_.cast(where(truth(Reduce::min, is_nan(x)), not_a_number, found), type());
  }

  int position(Reduce reduction, bool skips_nan) {
    if (given_[1].is_tuple()) graph_.fail_expecting("one axis or None", given_[1]);
    if (count == 0) fail_empty(graph_.site.spelling());
    if (!skips_nan || !is_inexact(type())) {
      int const place = first_extreme(reduction, x);
      if (count > 1) graph_.graph().positions.emplace(place, Position{x, reduction, axes_});
      return place;
    }
    return where(truth(Reduce::min, is_nan(x)), Integer{-1},
                 first_extreme(reduction, nan_as_loser(reduction)));
  }

 private:
  [[noreturn]] void fail_empty(std::string_view what) const {
    graph_.site.fail("there is no {} of nothing, and an axis of shape {} is empty", what, to_string(shape_));
  }

  int with(Op op, int a, Number const& b) {
    return graph_.apply(op, {a, constant_of(graph_, graph_.type(a), b)});
  }
  int square(int a) { return graph_.apply(Op::multiply, {a, a}); }
  int is_nan(int a) { return graph_.apply(Op::not_equal, {a, a}); }
  int part(Op op, int a) { return is_complex(graph_.type(a)) ? graph_.apply(op, {a}) : a; }

  int where(int condition, Number const& number, int otherwise) {
    return graph_.apply(Op::where,
                        {condition, constant_of(graph_, graph_.type(otherwise), number), otherwise});
  }

  /// A modulus could overflow. This may be NaN where it should be infinite.
  int log_of_size(int a) {
    int const real = graph_.apply(Op::abs, {part(Op::real, a)});
    if (!is_complex(graph_.type(a))) return graph_.apply(Op::log, {real});
    int const imaginary = graph_.apply(Op::abs, {part(Op::imag, a)});
    int const larger = graph_.apply(Op::maximum, {real, imaginary});
    int const ratio = graph_.apply(Op::divide, {graph_.apply(Op::minimum, {real, imaginary}), larger});
    int const rest = with(Op::multiply, graph_.apply(Op::log, {with(Op::add, square(ratio), 1.0)}), 0.5);
    return graph_.apply(Op::add, {graph_.apply(Op::log, {larger}), rest});
  }

  int replace_nan(int a, double number) { return where(is_nan(a), number, a); }

  int nan_as_loser(Reduce reduction) {
    Type const wide = accumulator_type(reduction, type());
    return graph_.apply(
        Op::where, {is_nan(x), graph_.constant(wide, identity_of(reduction, wide)), graph_.cast(x, wide)});
  }

  int terms_counted(bool skips_nan, Type type) {
    if (!skips_nan) return constant_of(graph_, type, static_cast<double>(count));
    return graph_.cast(reduce(Reduce::sum, graph_.apply(Op::equal, {x, x})), type);
  }

  /// The sum of `(a - mean)^2` is that of `d^2`, less `sum(d)^2 / n`, where `d = a - k` for any `k`. If `k`
  /// is the mean of `m` of the `n` terms, at most a factor of `n / m` cancels. So one term will do where
  /// float64 has that much precision to spare, and otherwise a 64th of them.
  int squared_deviations(int a) {
    int const wide = graph_.cast(a, Type::float64);
    if (count <= 1) return reduce(Reduce::sum, graph_.apply(Op::subtract, {wide, wide}));
    bool const is_roomy = count <= 256 || (is_float(graph_.type(a)) && math::size_of(graph_.type(a)) <= 4);
    int sample = a;
    std::int64_t sampled = 1;
    std::int64_t share = is_roomy ? count : 64;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      if (!axes_[axis]) continue;
      std::int64_t const taken = math::divide_up(shape_[axis], share);
      sample = graph_.slice(sample, axis, 0, taken);
      sampled *= taken;
      share /= math::divide_up(shape_[axis], taken);
      share = std::max<std::int64_t>(share, 1);
    }
    int const k = sampled == 1 ? graph_.cast(graph_.stored(sample), Type::float64)
                               : with(Op::multiply, reduce(Reduce::sum, graph_.cast(sample, Type::float64)),
                                      1 / static_cast<double>(sampled));
    int const d = graph_.apply(Op::subtract, {wide, k});
    int const sum = reduce(Reduce::sum, d);
    int const squares = reduce(Reduce::sum, square(d));
    int const excess = graph_.apply(Op::multiply, {sum, with(Op::divide, sum, static_cast<double>(count))});
    // Squares that overflow stay infinite, but an infinite term gives NaN.
    int const overflows = graph_.apply(Op::bit_and, {with(Op::equal, squares, infinity),
                                                     with(Op::less, graph_.apply(Op::abs, {sum}), infinity)});
    int const spread =
        where(overflows, infinity, with(Op::maximum, graph_.apply(Op::subtract, {squares, excess}), 0.0));
    graph_.graph().spreads.emplace(spread, Spread{a, axes_});
    return spread;
  }

  /// Each term's number among those of its result. A table for an axis is read from the cache; one that would
  /// not be small is made of two.
  int term_numbers(Type type) {
    constexpr std::int64_t short_table = 1 << 16;
    int numbers = graph_.constant(type, {});
    std::int64_t weight = count;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      std::int64_t const extent = shape_[axis];
      if (!axes_[axis] || extent == 1) continue;
      auto const table = [&](std::int64_t length) { return graph_.cast(graph_.indices(length), type); };
      int along = 0;
      if (extent <= short_table || extent <= std::min(size_of(shape_) / 16, short_table * short_table / 2)) {
        along = table(extent);
      } else {
        std::int64_t const rows = math::divide_up(extent, short_table);
        int const high = with(Op::multiply, insert_axes(graph_, table(rows), 1), Integer{short_table});
        along = graph_.slice(
            graph_.reshape(graph_.apply(Op::add, {high, table(short_table)}), {rows * short_table}), 0, 0,
            extent);
      }
      along = insert_axes(graph_, along, 1, static_cast<std::int64_t>(shape_.size() - 1 - axis));
      bool const is_first = weight == count;
      weight /= extent;
      if (weight != 1) along = with(Op::multiply, along, Integer{weight});
      numbers = is_first ? along : graph_.apply(Op::add, {numbers, along});
    }
    return numbers;
  }

  /// The maximum of a key that holds a term's rank in its high part, and how early it comes in its low part.
  /// A NaN ranks highest.
  int first_extreme(Reduce reduction, int terms) {
    Type const given = graph_.type(terms);
    if (is_complex(given)) {
      int const best = reduce(reduction, terms);
      return first_extreme(Reduce::max,
                           graph_.apply(Op::bit_or, {is_nan(terms), graph_.apply(Op::equal, {terms, best})}));
    }
    constexpr std::int64_t most_terms = std::int64_t{1} << 42;
    if (count > most_terms) graph_.site.fail("'{}' takes at most 2^42 terms", graph_.site.spelling());
    bool const is_narrow = math::size_of(given) <= 4 && count <= std::numeric_limits<std::uint32_t>::max();
    Type const wide = is_float(given)    ? (is_narrow ? Type::float32 : Type::float64)
                      : is_signed(given) ? (is_narrow ? Type::int32 : Type::int64)
                                         : (is_narrow ? Type::uint32 : Type::uint64);
    terms = graph_.cast(terms, wide);
    if (reduction == Reduce::min) terms = graph_.apply(is_float(wide) ? Op::negative : Op::invert, {terms});
    if (is_narrow) return first_by_integer_key(terms);

    // Complex numbers are ordered by their real parts and then their imaginary.
    bool const is_real = is_float(wide);
    int const high = is_real ? replace_nan(terms, infinity) : with(Op::shift_right, terms, Integer{11});
    int const rest =
        graph_.cast(is_real ? is_nan(terms) : with(Op::bit_and, terms, Integer{2047}), Type::int64);
    int const early = with(Op::bit_xor, term_numbers(Type::int64), Integer{most_terms - 1});
    int const low = graph_.apply(Op::bit_or, {with(Op::shift_left, rest, Integer{42}), early});
    int const best = reduce(Reduce::max, graph_.apply(Op::complex, {graph_.cast(high, Type::float64),
                                                                    graph_.cast(low, Type::float64)}));
    int const bits = graph_.apply(Op::invert, {graph_.cast(graph_.apply(Op::imag, {best}), Type::int64)});
    return with(Op::bit_and, bits, Integer{most_terms - 1});
  }

  int first_by_integer_key(int terms) {
    constexpr Integer top_bit = 0x80000000;
    int rank = graph_.bit_cast(terms, Type::uint32);
    if (graph_.type(terms) == Type::int32) rank = with(Op::bit_xor, rank, top_bit);
    if (graph_.type(terms) == Type::float32) {
      int const bits = graph_.bit_cast(with(Op::add, terms, 0.0), Type::int32);  // -0.0 ranks as 0.0.
      int const flips = with(Op::bit_or, with(Op::shift_right, bits, Integer{31}), top_bit);
      rank = where(is_nan(terms), Integer{-1},
                   graph_.bit_cast(graph_.apply(Op::bit_xor, {bits, flips}), Type::uint32));
    }
    int const early = graph_.cast(graph_.apply(Op::invert, {term_numbers(Type::uint32)}), Type::uint64);
    int const key =
        graph_.apply(Op::bit_or, {with(Op::shift_left, graph_.cast(rank, Type::uint64), Integer{32}), early});
    return graph_.cast(graph_.apply(Op::invert, {graph_.cast(reduce(Reduce::max, key), Type::uint32)}),
                       Type::int64);
  }

  TermBuilder& graph_;
  Arguments given_;
  Dims shape_;
  AxisSet axes_;

 public:
  int x;
  std::int64_t count = 1;  ///< The terms of each result.
};

Term truth_term(TermBuilder& graph, Arguments given, Reduce reduction) {
  Reducing call(graph, given);
  return call.finish(call.truth(reduction, call.x));
}

Term mean_term(TermBuilder& graph, Arguments given, bool skips_nan) {
  Reducing call(graph, given);
  return call.finish(graph.cast(call.mean(skips_nan && is_inexact(call.type())),
                                call.has_dtype() ? call.type() : call.mean_type()));
}

Term spread_term(TermBuilder& graph, Arguments given, bool skips_nan, bool takes_root) {
  Reducing call(graph, given);
  if (call.has_dtype() && !is_inexact(call.type())) graph.fail_expecting("a float dtype", given[3]);
  int const variance = call.variance(skips_nan);
  return call.finish(
      graph.cast(takes_root ? graph.apply(Op::sqrt, {variance}) : variance, part_type(call.mean_type())));
}

Term extreme_term(TermBuilder& graph, Arguments given, Reduce reduction) {
  Reducing call(graph, given);
  return call.finish(call.extreme_skipping_nan(reduction));
}

Term position_term(TermBuilder& graph, Arguments given, Reduce reduction, bool skips_nan) {
  Reducing call(graph, given);
  return call.finish(call.position(reduction, skips_nan));
}

}  // namespace

Term reduction_term(TermBuilder& graph, Reduce reduction, Arguments given) {
  if (traits_of(reduction).widening == math::Widen::none && given[1].kind != Term::Kind::tuple &&
      !given[1].is_none() && (!given[1].is_number() || category_of(given[1].number) != Category::integer)) {
    graph.site_of(given[1]).fail("'{}' takes an array and an axis; to compare two arrays, write {}(a, b)",
                                 graph.site.spelling(), name_of(combine_of(reduction)));
  }
  Reducing call(graph, given);
  int const total = call.reduce(reduction, call.x);
  return call.finish(call.has_dtype() ? graph.cast(total, call.type()) : total);
}

namespace builtin {

// clang-format off
Term any(TermBuilder& graph, Arguments given) { return truth_term(graph, given, Reduce::max); }
Term all(TermBuilder& graph, Arguments given) { return truth_term(graph, given, Reduce::min); }
Term mean(TermBuilder& graph, Arguments given) { return mean_term(graph, given, false); }
Term var(TermBuilder& graph, Arguments given) { return spread_term(graph, given, false, false); }
Term std(TermBuilder& graph, Arguments given) { return spread_term(graph, given, false, true); }
Term argmin(TermBuilder& graph, Arguments given) { return position_term(graph, given, Reduce::min, false); }
Term argmax(TermBuilder& graph, Arguments given) { return position_term(graph, given, Reduce::max, false); }
Term nanmin(TermBuilder& graph, Arguments given) { return extreme_term(graph, given, Reduce::min); }
Term nanmax(TermBuilder& graph, Arguments given) { return extreme_term(graph, given, Reduce::max); }
Term nanmean(TermBuilder& graph, Arguments given) { return mean_term(graph, given, true); }
Term nanvar(TermBuilder& graph, Arguments given) { return spread_term(graph, given, true, false); }
Term nanstd(TermBuilder& graph, Arguments given) { return spread_term(graph, given, true, true); }
Term nanargmin(TermBuilder& graph, Arguments given) { return position_term(graph, given, Reduce::min, true); }
Term nanargmax(TermBuilder& graph, Arguments given) { return position_term(graph, given, Reduce::max, true); }
// clang-format on

}  // namespace builtin
}  // namespace transom::expr

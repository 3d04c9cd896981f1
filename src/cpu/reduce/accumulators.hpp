// The running results of a reduction.
//
// Adding floats one after another loses more of each as the total grows. So an accumulator takes only a few
// terms, and then is put aside; totals of equally many terms are added to each other like the carries of a
// binary counter. That is pairwise summation, for a whole row of accumulators at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/map/strips.hpp"
#include "cpu/reduce/layout.hpp"
#include "cpu/reduce/loops.hpp"
#include "cpu/tile/workspace.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

/// The loops for one kind of reduction.
struct Combiner {
  /// Terms have the accumulators' type, or one for which `reduce_loops` has loops.
  Combiner(Reduce reduction, Type term, Type accumulator);

  void clear(std::byte* accumulators, std::int64_t count) const;
  /// Reduces each of the accumulators at `from` into one at `to`.
  void merge(std::byte* to, std::byte const* from, std::int64_t count) const;
  /// Reduces `rows` consecutive rows of `width` accumulators, pairwise, into the first.
  void merge_rows(std::byte* accumulators, std::int64_t rows, std::int64_t width) const;

  std::int64_t term_size;
  std::int64_t size;  ///< Of an accumulator.
  bool rounds;        ///< Whether the order of the terms matters.
  expr::Value identity;
  Fill fill;
  ReduceLoops terms;
  Loop vector_merge;
  Loop scalar_merge;
};

/// Those for one box of the output, on one thread. It keeps references to the plan and the combiner.
class Accumulators {
 public:
  static std::int64_t scratch_bytes(ReduceLayout const& plan, Combiner const& combiner);

  Accumulators(ReduceLayout const& plan, Combiner const& combiner, Arena& arena);

  void clear();

  /// The strip's `row` is the number of a row of accumulators.
  void take(Strip const& strip, std::byte const* terms);

  /// For bools: whether no term can change any accumulator, or the one that a reduced strip goes into.
  [[nodiscard]] bool are_settled() const;
  [[nodiscard]] bool is_settled(Strip const& strip) const;

  /// Returns the results, which are dense over the box's kept axes.
  std::byte* finish();

 private:
  /// Level 0 takes the terms. Level n holds the total of 2^(n - 1) batches, if that bit is set in their
  /// number.
  [[nodiscard]] std::byte* row_at(int level, std::int64_t row) const {
    return levels_ + (level * plan_.accumulator_rows + row) * row_bytes_;
  }

  void reduce_along(std::byte* accumulators, std::byte const* terms, std::byte const* ahead,
                    std::int64_t length, std::int64_t segments);
  void add_stack(std::byte* accumulators, std::byte const* terms, std::byte const* ahead, std::int64_t count);
  void count_term(std::int64_t row);

  ReduceLayout const& plan_;
  Combiner const& combiner_;
  std::int64_t row_bytes_;
  std::byte* levels_;
  std::int64_t* counts_;  ///< For each row, how many terms each of its accumulators has taken.
  std::byte* spare_;      ///< Accumulators for a strip.
};

}  // namespace transom::cpu

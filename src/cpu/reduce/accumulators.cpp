#include "cpu/reduce/accumulators.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "expr/ir/interpreter.hpp"

namespace transom::cpu {
namespace {

/// As many as NumPy's pairwise summation adds one after another.
constexpr std::int64_t batch_terms = 16;

std::int64_t level_bytes(ReduceLayout const& plan, Combiner const& combiner) {
  std::int64_t const row_visits = volume(plan.tiling.box) / plan.rows.length / plan.accumulator_rows;
  bool const term_per_strip = plan.kind == RowKind::reduced || plan.kind == RowKind::wrapped;
  std::int64_t const terms = divide_up(plan.tiles_per_box, plan.parts) * row_visits *
                             (term_per_strip ? divide_up(plan.rows.length, plan.rows.strip) : 1);
  auto const batches = static_cast<std::uint64_t>(combiner.rounds ? terms / batch_terms : 0);
  return (1 + static_cast<std::int64_t>(std::bit_width(batches))) * plan.accumulator_rows * plan.width *
         combiner.size;
}

std::int64_t count_bytes(ReduceLayout const& plan) {
  return plan.accumulator_rows * std::int64_t{sizeof(std::int64_t)};
}

}  // namespace

Combiner::Combiner(Reduce reduction, Type term, Type accumulator)
    : term_size(size_of(term)),
      size(size_of(accumulator)),
      rounds(reduction == Reduce::sum && is_inexact(accumulator)),
      identity(expr::identity_of(reduction, accumulator)),
      fill(fill_loop(size)),
      vector_merge(fastest_loop({combine_of(reduction), accumulator, accumulator})),
      scalar_merge(scalar_loop({combine_of(reduction), accumulator, accumulator})) {
  terms = reduce_loops({combine_of(reduction), term, accumulator}).value_or(ReduceLoops{vector_merge});
}

void Combiner::clear(std::byte* accumulators, std::int64_t count) const {
  fill(accumulators, reinterpret_cast<std::byte const*>(&identity), count);
}

void Combiner::merge(std::byte* to, std::byte const* from, std::int64_t count) const {
  (count < vector_merge.lanes ? scalar_merge : vector_merge)(to, to, from, nullptr, count);
}

void Combiner::merge_rows(std::byte* accumulators, std::int64_t rows, std::int64_t width) const {
  for (; rows > 1; rows -= rows / 2) {
    merge(accumulators, accumulators + (rows - rows / 2) * width * size, rows / 2 * width);
  }
}

std::int64_t Accumulators::scratch_bytes(ReduceLayout const& plan, Combiner const& combiner) {
  return Arena::room_for(level_bytes(plan, combiner)) + Arena::room_for(count_bytes(plan)) +
         Arena::room_for(plan.rows.strip * combiner.size);
}

Accumulators::Accumulators(ReduceLayout const& plan, Combiner const& combiner, Arena& arena)
    : plan_(plan),
      combiner_(combiner),
      row_bytes_(plan.width * combiner.size),
      levels_(arena.take(level_bytes(plan, combiner))),
      counts_(reinterpret_cast<std::int64_t*>(arena.take(count_bytes(plan)))),
      spare_(arena.take(plan.rows.strip * combiner.size)) {}

void Accumulators::clear() {
  combiner_.clear(levels_, plan_.accumulator_rows * plan_.width);
  std::fill_n(counts_, plan_.accumulator_rows, 0);
}

void Accumulators::take(Strip const& strip, std::byte const* terms) {
  auto const& [row, start, count, stack, later] = strip;
  std::byte const* const ahead = later != nullptr ? later : terms;
  std::byte* accumulators = row_at(0, row);
  switch (plan_.kind) {
    case RowKind::reduced:
      reduce_along(accumulators, terms, ahead, count, 1);
      return count_term(row);
    case RowKind::wrapped:
      combiner_.terms.across(accumulators, accumulators, terms, ahead, count);
      return count_term(row);
    case RowKind::segmented:
      reduce_along(accumulators + start / plan_.segment * combiner_.size, terms, ahead, plan_.segment,
                   count / plan_.segment);
      break;
    case RowKind::kept:
      accumulators += start * combiner_.size;
      if (stack > 1) {
        add_stack(accumulators, terms, ahead, count);
      } else {
        combiner_.terms.across(accumulators, accumulators, terms, ahead, count);
      }
      break;
  }
  if (start + count == plan_.rows.length) count_term(row);
}

void Accumulators::reduce_along(std::byte* accumulators, std::byte const* terms, std::byte const* ahead,
                                std::int64_t length, std::int64_t segments) {
  if (combiner_.terms.along != nullptr && length >= combiner_.terms.shortest_along) {
    return combiner_.terms.along(accumulators, terms, ahead, length, segments);
  }
  combiner_.clear(spare_, length * segments);
  combiner_.terms.across(spare_, spare_, terms, ahead, length * segments);
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    std::byte* const widened = spare_ + segment * length * combiner_.size;
    combiner_.merge_rows(widened, length, 1);
    combiner_.merge(accumulators + segment * combiner_.size, widened, 1);
  }
}

void Accumulators::add_stack(std::byte* accumulators, std::byte const* terms, std::byte const* ahead,
                             std::int64_t count) {
  if (count >= combiner_.terms.across.lanes) {
    return combiner_.terms.stacked(accumulators, terms, ahead, plan_.stack_stride, count);
  }
  combiner_.clear(spare_, count);  // The whole stack counts as one term, so it is totalled first.
  for (std::int64_t row = 0; row < plan_.rows.stack; ++row) {
    combiner_.terms.across(spare_, spare_, terms + row * plan_.stack_stride, ahead, count);
  }
  combiner_.merge(accumulators, spare_, count);
}

void Accumulators::count_term(std::int64_t row) {
  if (!combiner_.rounds || ++counts_[row] % batch_terms != 0) return;
  int const carries = std::countr_zero(static_cast<std::uint64_t>(counts_[row] / batch_terms));
  for (int level = 1; level <= carries; ++level)
    combiner_.merge(row_at(0, row), row_at(level, row), plan_.width);
  std::memcpy(row_at(carries + 1, row), row_at(0, row), row_bytes_);
  combiner_.clear(row_at(0, row), plan_.width);
}

bool Accumulators::are_settled() const {
  return std::memchr(levels_, math::unpack<Type::boolean>(combiner_.identity) ? 1 : 0,
                     plan_.accumulator_rows * row_bytes_) == nullptr;
}

bool Accumulators::is_settled(Strip const& strip) const {
  return plan_.kind == RowKind::reduced &&
         (*row_at(0, strip.row) != std::byte{0}) != math::unpack<Type::boolean>(combiner_.identity);
}

std::byte* Accumulators::finish() {
  for (std::int64_t row = 0; row < plan_.accumulator_rows; ++row) {
    std::byte* const totals = row_at(0, row);
    int level = 1;
    for (std::int64_t batches = counts_[row] / batch_terms; batches != 0; batches /= 2, ++level) {
      if (batches % 2 == 1) combiner_.merge(totals, row_at(level, row), plan_.width);
    }
    if (plan_.kind != RowKind::wrapped) continue;
    std::int64_t const bytes = plan_.kept_in_row * combiner_.size;
    combiner_.merge_rows(totals, plan_.width / plan_.kept_in_row, plan_.kept_in_row);
    std::memmove(levels_ + row * bytes, totals, bytes);
  }
  return levels_;
}

}  // namespace transom::cpu

#include "gpu/reduce/nest.hpp"

#include <algorithm>
#include <bit>

#include "gpu/reduce/shape.hpp"

namespace transom::gpu {

using namespace kernels;

Partials partials_of(LoopNest const& nest) {
  Partials partials;
  for (std::size_t axis = 0; axis < nest.rank(); ++axis) {
    bool const kept = nest.output().strides[axis] != 0;
    partials.strides.push_back(kept ? partials.count : 0);
    if (kept) partials.count *= nest.extents[axis];
  }
  return partials;
}

WordNest reducing_nest(expr::Fusion const& step, Stages const& stages, int joined_rows) {
  LoopNest loops = step.nest;
  LoopNest::Operand& out = loops.operands[output];
  for (std::int64_t& stride : out.strides) stride /= out.element_size;
  if (totals_of(step).empty()) std::ranges::fill(out.strides, 1);
  out = {nullptr, 1, totals_of(step).empty() ? partials_of(loops).strides : out.strides};
  std::span const stores = std::span(step.results).subspan(totals_of(step).size());
  for (expr::Fusion::Result const& result : stores) loops.operands.push_back(result.target);
  WordNest nest = make_program_nest(with_joined_rows(loops, joined_rows));
  nest.stores = static_cast<int>(stores.size());
  // Stores need no answer, so two whole sectors on end are enough for them.
  std::erase_if(nest.staged, [&](int operand) {
    return has_bit(stages.exchanged(), operand) ||
           (operand >= nest.first_store() && nest.stride(operand, 0) == nest.word(operand) &&
            nest.extent(0) * nest.word(operand) >= 2 * sector_bytes);
  });
  return nest;
}

bool should_move_rows(WordNest const& nest, Stages const& stages) {
  int const lead = nest.largest_input();
  int const vector = max_vector_bytes / nest.word(lead);
  std::uint64_t bits = nest.address(lead) | nest.extent(0) * nest.word(lead);
  for (int axis = 1; axis < nest.rank(); ++axis) bits |= nest.stride(lead, axis);
  if (bits % max_vector_bytes == 0 || vector == 1 || nest.stride(lead, 0) != nest.word(lead)) return false;
  if (!nest.staged.empty() || lead >= nest.first_store() || has_bit(stages.span_wide, lead)) return false;
  if (stages.body.totals.size() > stages.exchange_of_total.size() && is_kept(nest, 0)) return false;

  // A row's two ends are slow, and its few words more must not double its tile. With no store to align,
  // shifted loads are as good, but for bytes.
  auto const length = static_cast<std::uint64_t>(nest.extent(0));
  std::uint64_t const vectors = length / vector;
  if (vectors < 32 || (vectors < 2048 && std::bit_ceil(length) <= length + vector)) return false;
  if (stages.body.stores.empty() && (vectors < 128 || nest.word(lead) > 1)) return false;
  for (int operand = nest.first_store(); operand < nest.operand_count(); ++operand) {
    if (!has_bit(stages.span_wide, operand) &&
        !is_in_step(nest, operand, lead, std::min(vector * nest.word(operand), max_vector_bytes)))
      return false;
  }
  return std::ranges::all_of(stages.exchanges,
                             [](Stages::Exchange const& exchange) { return exchange.reduced[0]; });
}

bool pack_rows(WordNest& nest, Stages const& stages, int row_threads) {
  auto const is_dense = [&](int operand) {
    return nest.traffic(operand) == nest.word(operand) && nest.stride(operand, 0) == nest.word(operand) &&
           nest.continues(operand, 0, 1);
  };
  if (nest.rank() < 2 || !is_dense(nest.largest_input())) return false;
  // Only a row's last axis can be padded without moving the bits of the others.
  bool const takes_two = row_threads == 1 && nest.rank() > 2 &&
                         std::has_single_bit<std::uint64_t>(nest.extent(0)) &&
                         nest.extent(0) * nest.extent(1) <= max_vector_bytes;
  std::int64_t const length = nest.extent(0) * (takes_two ? nest.extent(1) : 1);
  std::int64_t const vector = divide_up<std::int64_t>(length, row_threads);
  if (length < row_threads || vector > max_vector_bytes) return false;

  bool keeps_words = stages.body.totals.size() > stages.exchange_of_total.size() && is_kept(nest, 0);
  for (Stages::Exchange const& exchange : stages.exchanges) keeps_words |= !exchange.reduced[0];
  if (keeps_words && length % row_threads != 0) return false;
  for (int operand = 1; operand < nest.operand_count(); ++operand) {
    if (!has_bit(stages.span_wide, operand) && vector * nest.word(operand) > max_held_bytes) return false;
    if (is_dense(operand) && !nest.stages(operand)) nest.staged.push_back(operand);
  }
  nest.packed_axes = takes_two ? 2 : 1;
  nest.row_threads = row_threads;
  nest.vector_bytes = static_cast<int>(vector);
  return true;
}

int vector_for(WordNest const& nest, expr::Fusion const& step, Stages const& stages, int widest) {
  int const lead = nest.largest_input();
  if (nest.stride(lead, 0) != nest.word(lead)) return 1;
  std::int64_t const row_bytes = nest.extent(0) * nest.word(lead);
  std::uint64_t bytes = max_vector_bytes | nest.address(lead) | row_bytes;
  for (int axis = 1; axis < nest.rank(); ++axis) bytes |= nest.stride(lead, axis);
  if ((bytes % 4 != 0 && row_bytes >= 2 * max_vector_bytes) || should_move_rows(nest, stages))
    bytes = max_vector_bytes;
  int words = std::min((1 << std::countr_zero(bytes)) / nest.word(lead), widest);
  for (int operand = 1; operand < nest.operand_count(); ++operand) {
    if (!has_bit(stages.span_wide, operand)) words = std::min(words, sector_bytes / nest.word(operand));
  }
  // Along a kept axis each word has an accumulator of its own.
  unsigned total_bytes = 0;
  for (KernelProgram::Total const& total : std::span(stages.body.totals).first(totals_of(step).size()))
    total_bytes += size_of(total.accumulator);
  if (!is_kept(nest, 0) || total_bytes == 0) return words;
  return std::min<int>(words,
                       std::bit_floor((step.results.size() == 1 ? 64 : most_total_bytes) / total_bytes));
}

}  // namespace transom::gpu

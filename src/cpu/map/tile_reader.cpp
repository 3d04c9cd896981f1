#include "cpu/map/tile_reader.hpp"

#include <algorithm>

#include "cpu/tile/gather.hpp"

namespace transom::cpu {
namespace {

void prefetch_more(void* prefetcher, std::int64_t bytes) {
  static_cast<TilePrefetcher*>(prefetcher)->advance(bytes);
}

std::int64_t buffer_bytes(Reading const& reading, std::size_t index) {
  ReadPlan::Input const& input = reading.plan.inputs[index];
  if (input.access == Access::in_place) return 0;
  if (input.access == Access::gathered) return input.stage_bytes;
  return reading.plan.rows.strip * reading.nest.input(index).element_size;
}

}  // namespace

std::int64_t TileReader::scratch_bytes(Reading const& reading) {
  std::int64_t bytes = Evaluator::scratch_bytes(reading.program, reading.plan.rows.strip);
  for (std::size_t index = 0; index < reading.plan.inputs.size(); ++index) {
    bytes += Arena::room_for(buffer_bytes(reading, index));
  }
  return bytes;
}

TileReader::TileReader(Reading const& reading, Dims const& row_strides, Arena& arena)
    : nest_(reading.nest),
      plan_(reading.plan),
      inputs_(plan_.inputs.size()),
      evaluator_(reading.program, reading.scalars, plan_.rows.strip, arena),
      walk_(reading.box, plan_.rows),
      ahead_(nest_, reading.box, plan_) {
  for (std::size_t index = 0; index < inputs_; ++index) {
    ReadPlan::Input const& input = plan_.inputs[index];
    Source& source = sources_[index];
    source.access = input.access;
    source.element_size = nest_.input(index).element_size;
    source.buffer = arena.take(buffer_bytes(reading, index));
    source.fill = input.access == Access::repeated ? fill_loop(source.element_size) : nullptr;
    if (input.footprint) source.prefetcher.emplace(*input.footprint, input.bytes);
    walk_.track(input.strides);
  }
  walk_.track(row_strides);
}

void TileReader::load(Tile const& tile, std::optional<Tile> const& upcoming) {
  for (std::size_t index = 0; index < inputs_; ++index) {
    Source& source = sources_[index];
    std::byte const* const from = address_of(tile, nest_.input(index));
    if (source.prefetcher) {
      source.prefetcher->begin(from, upcoming ? address_of(*upcoming, nest_.input(index)) : nullptr);
    }
    source.corner = source.access == Access::gathered ? source.buffer : from;
    if (source.access != Access::gathered || std::exchange(source.loaded, from) == from) continue;
    gather(plan_.inputs[index].gather, source.buffer, from,
           source.prefetcher ? Background{prefetch_more, &*source.prefetcher} : Background{});
  }
  walk_.begin(tile);
  ahead_.begin(tile, upcoming);
}

std::int64_t longest_strip(LoopProgram const& program) {
  constexpr std::int64_t all_registers = 16 << 10;
  constexpr std::int64_t shortest = 4 * line_bytes;
  constexpr std::int64_t longest = 32 * line_bytes;
  return std::clamp(all_registers / (program.registers + 1), shortest, longest) / program.widest;
}

}  // namespace transom::cpu

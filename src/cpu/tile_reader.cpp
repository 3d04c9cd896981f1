#include "cpu/tile_reader.hpp"

#include <algorithm>

#include "cpu/kernels/gather.hpp"

namespace transom::cpu {
namespace {

constexpr int share_fraction_bits = 16;

std::int64_t buffer_bytes(Reading const& reading, std::size_t index) {
  ReadPlan::Input const& input = reading.plan.inputs[index];
  if (input.access == Access::in_place) return 0;
  if (input.access == Access::gathered) return input.bytes;
  return reading.plan.rows.strip * reading.nest.input(index).element_size;
}

}  // namespace

std::int64_t TileReader::scratch_bytes(Reading const& reading) {
  std::int64_t bytes = Evaluator::scratch_bytes(reading.routine, reading.plan.rows.strip);
  for (std::size_t index = 0; index < reading.plan.inputs.size(); ++index) {
    bytes += Arena::room_for(buffer_bytes(reading, index));
  }
  return bytes;
}

TileReader::TileReader(Reading const& reading, Arena& arena)
    : nest_(reading.nest),
      box_(reading.box),
      plan_(reading.plan),
      inputs_(plan_.inputs.size()),
      evaluator_(reading.routine, plan_.rows.strip, arena) {
  std::int64_t bytes_in_place = 0;
  for (std::size_t index = 0; index < inputs_; ++index) {
    ReadPlan::Input const& input = plan_.inputs[index];
    Source& source = sources_[index];
    source.access = input.access;
    source.element_size = nest_.input(index).element_size;
    source.buffer = arena.take(buffer_bytes(reading, index));
    source.fill = input.access == Access::repeated ? fill_loop(source.element_size) : nullptr;
    if (input.footprint) source.prefetcher.emplace(*input.footprint, volume(box_) * source.element_size);
    if (input.access == Access::in_place) bytes_in_place += source.element_size;
  }
  bytes_per_element_ = std::max(bytes_in_place, reading.routine.result_size);
}

void TileReader::keep_going(Background background, std::int64_t bytes) {
  std::int64_t work = volume(box_) * bytes_per_element_;
  for (ReadPlan::Input const& input : plan_.inputs) {
    if (input.access == Access::gathered && input.footprint) work += input.bytes;
  }
  background_ = background;
  background_share_ = divide_up(bytes << share_fraction_bits, work);
}

void TileReader::advance_background(std::int64_t bytes) const {
  if (background_share_ == 0) return;
  background_.advance(background_.state, bytes * background_share_ >> share_fraction_bits);
}

void TileReader::load(Tile const& tile, std::optional<Tile> const& upcoming, Cursor& corner) {
  auto const during_gather = [](void* state, std::int64_t bytes) {
    auto& self = *static_cast<TileReader*>(state);
    self.gathering_->prefetcher->advance(bytes);
    self.advance_background(bytes);
  };
  for (std::size_t index = 0; index < inputs_; ++index) {
    Source& source = sources_[index];
    std::byte const* const from = address_of(tile, nest_.input(index));
    if (source.prefetcher) {
      source.prefetcher->begin(from, upcoming ? address_of(*upcoming, nest_.input(index)) : nullptr);
    }
    corner.inputs[index] = source.access == Access::gathered ? source.buffer : from;
    if (source.access != Access::gathered || std::exchange(source.loaded, from) == from) continue;
    gathering_ = &source;
    gather(plan_.inputs[index].gather, source.buffer, from,
           source.prefetcher ? Background{during_gather, this} : Background{});
  }
}

void TileReader::prepare_strip(Cursor const& row, std::int64_t start, std::int64_t count) {
  for (std::size_t index = 0; index < inputs_; ++index) {
    Source& source = sources_[index];
    std::byte const* const from = row.inputs[index];
    if (source.access == Access::repeated) {
      if (std::exchange(source.loaded, from) != from) source.fill(source.buffer, from, plan_.rows.strip);
      evaluator_.set_input(index, source.buffer);
      continue;
    }
    evaluator_.set_input(index, from + start * source.element_size);
    if (source.access == Access::in_place && source.prefetcher) {
      source.prefetcher->advance(count * source.element_size);
    }
  }
  advance_background(count * bytes_per_element_);
}

std::int64_t longest_strip(Routine const& routine) {
  constexpr std::int64_t all_registers = 16 << 10;
  constexpr std::int64_t shortest = 4 * line_bytes;
  constexpr std::int64_t longest = 32 * line_bytes;
  return std::clamp(all_registers / (routine.registers + 1), shortest, longest) / routine.widest;
}

}  // namespace transom::cpu

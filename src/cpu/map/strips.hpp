// Steps through the strips of a tile, leaving out what the tile repeats, and prefetches those to come.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include "core/loop_nest.hpp"
#include "cpu/map/program.hpp"
#include "cpu/map/read_plan.hpp"
#include "cpu/tile/tiling.hpp"
#include "expr/ir/program.hpp"

namespace transom::cpu {

struct Strip {
  std::int64_t row;    ///< The offset of its row.
  std::int64_t start;  ///< In the row.
  std::int64_t count;
  std::int64_t stack;      ///< In so many rows, of which this is the first.
  std::byte const* ahead;  ///< If not null, a later strip that the visitor is to prefetch.
};

class StripWalk {
 public:
  StripWalk(Dims const& box, Rows const& rows) : box_(box), rows_(rows), sheet_axis_(rows.rank) {
    while (sheet_axis_ < box.size() && box[sheet_axis_] == 1) ++sheet_axis_;
  }

  /// Has `offset` follow the rows under these strides too, and returns its number there. It keeps a
  /// reference.
  std::size_t track(Dims const& strides) {
    tracks_[track_count_] = {&strides, sheet_axis_ < box_.size() ? strides[sheet_axis_] : 0, 0};
    return track_count_++;
  }

  void begin(Tile const& tile) {
    std::size_t const last = rows_.rank - 1;
    index_ = repeated_ = tile.repeated;
    index_[last] = 0;
    start_ = first_ = repeated_[last] * (rows_.length / box_[last]);
    row_ = 0;
    sheet_rows_ = sheet_axis_ < box_.size() ? box_[sheet_axis_] - repeated_[sheet_axis_] : 1;
    for (Track& track : tracks()) track.sheet = offset_of(index_, *track.strides);
  }

  void next() {
    start_ += rows_.strip;
    if (start_ < rows_.length) return;
    start_ = first_;
    row_ += stack();
    if (row_ == sheet_rows_) next_sheet();
  }

  [[nodiscard]] bool done() const { return row_ == sheet_rows_; }
  /// Of the strip's row, from the tile's first element.
  [[nodiscard]] std::int64_t offset(std::size_t track) const {
    return tracks_[track].sheet + row_ * tracks_[track].row_stride;
  }
  [[nodiscard]] std::int64_t stack() const { return row_ + rows_.stack <= sheet_rows_ ? rows_.stack : 1; }
  /// In the row.
  [[nodiscard]] std::int64_t start() const { return start_; }
  [[nodiscard]] std::int64_t count() const { return std::min(rows_.strip, rows_.length - start_); }

 private:
  struct Track {
    Dims const* strides;
    std::int64_t row_stride;
    std::int64_t sheet;
  };

  std::span<Track> tracks() { return std::span(tracks_).first(track_count_); }

  void move(std::size_t axis, std::int64_t steps) {
    index_[axis] += steps;
    for (Track& track : tracks()) track.sheet += steps * (*track.strides)[axis];
  }

  void next_sheet() {
    for (std::size_t axis = sheet_axis_ + 1; axis < box_.size(); ++axis) {
      if (index_[axis] + 1 < box_[axis]) {
        row_ = 0;
        return move(axis, 1);
      }
      move(axis, repeated_[axis] - index_[axis]);
    }
  }

  Dims const& box_;
  Rows rows_;
  std::size_t sheet_axis_;  ///< The first along which a tile has several rows. Those rows are a sheet.
  std::int64_t first_ = 0;
  std::int64_t start_ = 0;
  std::int64_t row_ = 0;
  std::int64_t sheet_rows_ = 0;
  std::size_t track_count_ = 0;
  std::array<Track, max_inputs + 1> tracks_;
  Dims repeated_;
  Dims index_;  ///< Of the sheet's first row.
};

/// Prefetches the inputs that are read in place, by walking the same strips as the reader, a few ahead of it.
class StripPrefetcher {
 public:
  StripPrefetcher(LoopNest const& nest, Dims const& box, ReadPlan const& plan) : walk_(box, plan.rows) {
    std::int64_t strip_bytes = 0;
    for (std::size_t index = 0; index < plan.inputs.size(); ++index) {
      if (!plan.inputs[index].prefetched || plan.inputs[index].access != Access::in_place) continue;
      LoopNest::Operand const& input = nest.input(index);
      inputs_[walk_.track(input.strides)] = {&input, input.element_size, nullptr};
      strip_bytes += plan.rows.stack * plan.rows.strip * input.element_size;
      ++count_;
    }
    if (count_ > 0) lead_ = divide_up(ReadPlan::lead_bytes, strip_bytes);
  }

  /// Called before the reader's first strip of `tile`. It keeps a reference to `upcoming` until the next
  /// call.
  void begin(Tile const& tile, std::optional<Tile> const& upcoming) {
    if (count_ == 0) return;
    upcoming_ = upcoming ? &*upcoming : nullptr;
    if (std::exchange(in_upcoming_, false)) return;
    enter(tile);
    for (std::int64_t strip = 0; strip < lead_; ++strip) advance();
  }

  /// Called for each of the reader's strips. Returns the strip that it has left to the caller, or null.
  std::byte const* advance() {
    if (walk_.done()) [[unlikely]] {
      if (upcoming_ == nullptr) return nullptr;
      enter(*std::exchange(upcoming_, nullptr));
      in_upcoming_ = true;
    }
    std::byte const* left = nullptr;
    for (std::size_t index = 0; index < count_; ++index) {
      Input const& input = inputs_[index];
      std::byte const* const strip = input.corner + walk_.offset(index) + walk_.start() * input.element_size;
      if (index == left_) {
        left = strip;
      } else {
        fetch(strip, walk_.count() * input.element_size);
      }
    }
    walk_.next();
    return left;
  }

  /// Leaves one input to the caller, if any has elements of this size.
  void leave(std::int64_t element_size) {
    for (std::size_t index = 0; index < count_; ++index) {
      if (inputs_[index].element_size == element_size) left_ = index;
    }
  }

 private:
  struct Input {
    LoopNest::Operand const* operand;
    std::int64_t element_size;
    std::byte const* corner;
  };

  [[gnu::always_inline]] static void fetch(std::byte const* from, std::int64_t bytes) {
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < bytes; at += line_bytes) __builtin_prefetch(from + at, 0, 2);
    __builtin_prefetch(from + bytes - 1, 0, 2);
  }

  void enter(Tile const& tile) {
    walk_.begin(tile);
    for (std::size_t index = 0; index < count_; ++index)
      inputs_[index].corner = address_of(tile, *inputs_[index].operand);
  }

  std::size_t count_ = 0;
  std::size_t left_ = max_inputs;
  std::array<Input, max_inputs> inputs_;
  std::int64_t lead_ = 0;  ///< In strips.
  Tile const* upcoming_ = nullptr;
  bool in_upcoming_ = false;
  StripWalk walk_;
};

}  // namespace transom::cpu

// Threads read slices of a batch of rows into buffers of their own, which are then put in order at the end of
// an array. So an array grows with the numbers that arrive, whatever size was promised for it.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "io/array.hpp"
#include "io/numbers/number_reader.hpp"
#include "io/spool.hpp"

namespace transom::io {

/// What one thread has read. It shares no cache line with another's.
struct alignas(128) Harvest {
  os::GrowingMemory elements;
  std::int64_t count = 0;
  /// The indices of -0, which is 0 as an integer and must get its sign back if the array turns out to be
  /// floats.
  std::vector<std::int64_t> negative_zeros;
  /// What is wrong with the cell at which it stopped.
  Fault fault = Fault::none;

  /// Reads up to `most` more numbers, and returns how many. After a fault, `cells` is just before that cell.
  std::int64_t read(Cells& cells, std::int64_t most, NumberReader const& numbers);
};

class ArrayBuilder {
 public:
  ArrayBuilder(NumberReader reader, Spill spill) : numbers(std::move(reader)), spill_(std::move(spill)) {}

  NumberReader numbers;

  /// Into about equal slices of at least `piece_bytes`.
  static std::vector<std::span<Row const>> cut(std::span<Row const> rows, std::size_t piece_bytes);
  /// An empty one, for the slice of that number. Threads may ask for different ones once they have been made.
  Harvest& restart(std::size_t slice);
  Harvest& operator[](std::size_t slice) { return harvests_[slice]; }
  /// Takes the first so many.
  void accept(std::size_t slices);
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// Turns what it has from int64 into float64. If one would be rounded, it says why it cannot.
  std::optional<std::string> widen();
  [[nodiscard]] Array finish(Dims const& shape) const;

 private:
  Spill spill_;
  Spool elements_;
  std::int64_t count_ = 0;
  std::vector<bool> is_negative_zero_;
  std::deque<Harvest> harvests_;
};

}  // namespace transom::io

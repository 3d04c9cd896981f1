#include "io/table/array_builder.hpp"

#include <algorithm>
#include <bit>

#include "cpu/threads/thread_pool.hpp"
#include "io/pieces.hpp"

namespace transom::io {

std::int64_t Harvest::read(Cells& cells, std::int64_t most, NumberReader const& numbers) {
  std::size_t const size = numbers.dtype().size();
  std::int64_t const before = count;
  std::int64_t const end = count + std::min(most, std::ssize(cells.rest()) + 1);
  elements.reserve(end * size);
  while (count < end && !cells.at_end()) {
    count += numbers.read_run(cells, elements.data() + count * size, end - count);
    if (count == end || cells.at_end()) break;
    Cells after = cells;
    auto const found = after.next();
    if (!found) break;
    std::string_view const cell = bare(*found);
    std::byte* const element = elements.data() + count * size;
    fault = numbers.read(cell, element);
    if (fault != Fault::none) break;
    if (numbers.can_widen() && !is_digit(cell.front()) && cell.front() != '+' &&
        std::all_of(element, element + size, [](std::byte part) { return part == std::byte{0}; })) {
      negative_zeros.push_back(count);
    }
    ++count;
    cells = after;
  }
  return count - before;
}

std::vector<std::span<Row const>> ArrayBuilder::cut(std::span<Row const> rows, std::size_t piece_bytes) {
  std::size_t bytes = 0;
  for (Row const& row : rows) bytes += row.text.size() + sizeof row;
  std::int64_t const count =
      std::min<std::int64_t>({std::int64_t(bytes / piece_bytes) + 1, pieces_at_once(), std::ssize(rows)});
  std::vector<std::span<Row const>> slices;
  for (std::int64_t index = 0; index < count; ++index) {
    auto const [begin, end] = cpu::part_of(std::ssize(rows), index, count);
    slices.push_back(rows.subspan(begin, end - begin));
  }
  return slices;
}

Harvest& ArrayBuilder::restart(std::size_t slice) {
  while (harvests_.size() <= slice) harvests_.emplace_back();
  Harvest& harvest = harvests_[slice];
  harvest.count = 0;
  harvest.fault = Fault::none;
  harvest.negative_zeros.clear();
  return harvest;
}

void ArrayBuilder::accept(std::size_t slices) {
  std::size_t const size = numbers.dtype().size();
  std::vector<std::int64_t> offsets;
  for (std::size_t slice = 0; slice < slices; ++slice) {
    Harvest const& harvest = harvests_[slice];
    offsets.push_back(elements_.extend(harvest.count * size, spill_));
    if (!harvest.negative_zeros.empty()) is_negative_zero_.resize(count_ + harvest.count);
    for (std::int64_t const index : harvest.negative_zeros) is_negative_zero_[count_ + index] = true;
    count_ += harvest.count;
  }
  cpu::parallel_for(std::ssize(offsets), num_threads(), [&](std::int64_t slice) {
    elements_.write(offsets[slice], {harvests_[slice].elements.data(), harvests_[slice].count * size});
  });
}

std::optional<std::string> ArrayBuilder::widen() {
  numbers.widen();
  std::vector<std::int64_t> block;
  for (std::int64_t done = 0; done < count_; done += std::ssize(block)) {
    block.resize(std::min<std::int64_t>(count_ - done, 1 << 14));
    elements_.read(done * sizeof(double), std::as_writable_bytes(std::span(block)));
    for (std::int64_t index = done; std::int64_t& value : block) {
      if (!is_exact_in_float64(value < 0 ? -static_cast<std::uint64_t>(value) : value))
        return "earlier, " + numbers.explain(Fault::inexact, std::to_string(value));
      bool const has_sign = index < std::ssize(is_negative_zero_) && is_negative_zero_[index];
      value = std::bit_cast<std::int64_t>(has_sign ? -0.0 : static_cast<double>(value));
      ++index;
    }
    elements_.write(done * sizeof(double), std::as_bytes(std::span(block)));
  }
  return std::nullopt;
}

Array ArrayBuilder::finish(Dims const& shape) const {
  void const* const data = elements_.file ? static_cast<void const*>(this) : elements_.memory->data();
  return {.view = {data, numbers.dtype(), shape}, .owner = elements_.memory, .file = elements_.file};
}

}  // namespace transom::io

#include "exec/device/pinned_staging.hpp"

#include <algorithm>
#include <utility>

#include "core/loop_nest.hpp"
#include "cpu/copy/copy.hpp"
#include "exec/device/stream.hpp"
#include "os/fail.hpp"

namespace transom::device {
namespace {

std::size_t bytes_in(ConstView const& view) {
  return static_cast<std::size_t>(view.size()) * view.dtype().size();
}

/// Calls `visit(piece)` for parts of at most `limit` bytes, which follow one another in C order.
template <class Void, class Visit>
void for_each_piece(BasicView<Void> const& view, std::size_t limit, Visit const& visit) {
  // The axes after `cut` are whole, and those before it go one index at a time.
  Dims const& shape = view.shape();
  std::size_t cut = view.rank() - 1;
  auto fitting = static_cast<std::int64_t>(limit / view.dtype().size());
  for (; cut > 0 && shape[cut] <= fitting; --cut) fitting /= shape[cut];

  Dims index = shape;
  std::ranges::fill(index, 0);
  while (index[0] < shape[0]) {
    Dims extents = shape;
    std::fill_n(extents.begin(), cut, 1);
    extents[cut] = std::min(fitting, shape[cut] - index[cut]);
    auto* data = static_cast<std::byte*>(const_cast<void*>(view.data()));
    for (std::size_t axis = 0; axis <= cut; ++axis) data += index[axis] * view.byte_strides()[axis];
    visit(BasicView<Void>(data, view.dtype(), extents, view.byte_strides()));
    index[cut] += fitting;
    for (std::size_t axis = cut; axis > 0 && index[axis] >= shape[axis]; --axis) {
      index[axis] = 0;
      ++index[axis - 1];
    }
  }
}

}  // namespace

PinnedStaging::PinnedStaging(Device device, std::size_t slot_bytes)
    : device_(device), slot_bytes_(slot_bytes), stream_(device) {
  while (copied_.size() < slots) copied_.emplace_back(device);
  if (device.kind() == Device::Kind::cpu) {
    unpinned_ = Buffer(slots * slot_bytes);
    memory_ = unpinned_.data();
    return;
  }
  memory_ = static_cast<std::byte*>(gpu::Queue(device, nullptr).driver().allocate_pinned(slots * slot_bytes));
  if (memory_ == nullptr) {
    fail(ErrorCode::out_of_memory, "out of memory: {} bytes could not be pinned for {}", slots * slot_bytes,
         to_string(device));
  }
}

PinnedStaging::~PinnedStaging() {
  if (device_.kind() == Device::Kind::cpu) return;
  try {
    stream_.synchronize();  // After an error, copies can still be on their way.
  } catch (Error const&) {  // NOLINT(bugprone-empty-catch): then they have stopped.
  }
  release(device_, memory_, &gpu::Driver::free_pinned);
}

void PinnedStaging::upload(std::byte* to, ConstView const& from) {
  for_each_piece(from, slot_bytes_, [&](ConstView const& piece) {
    next_ = (next_ + 1) % slots;
    copied_[next_].wait();
    cpu::copy(make_copy_nest(View(slot(next_), piece.dtype(), piece.shape()), piece));
    copy_bytes(to, slot(next_), bytes_in(piece), device_, stream());
    copied_[next_].record(stream());
    to += bytes_in(piece);
  });
}

void PinnedStaging::download(View const& to, std::byte const* from) {
  std::deque<std::pair<int, View>> arriving;
  auto const unload = [&] {
    auto const& [number, piece] = arriving.front();
    copied_[number].wait();
    cpu::copy(make_copy_nest(piece, ConstView(slot(number), piece.dtype(), piece.shape())));
    arriving.pop_front();
  };
  for_each_piece(to, slot_bytes_, [&](View const& piece) {
    if (arriving.size() == slots) unload();
    next_ = (next_ + 1) % slots;
    copy_bytes(slot(next_), from, bytes_in(piece), device_, stream());
    copied_[next_].record(stream());
    arriving.emplace_back(next_, piece);
    from += bytes_in(piece);
  });
  while (!arriving.empty()) unload();
}

}  // namespace transom::device

// Reading, working and writing at the same time.
#pragma once

#include <cstdint>
#include <future>

namespace transom::disk {

/// Calls each of the three for every index, in that order. While one piece is worked on, on this thread, the
/// next is read and the one before is written. So two buffers on each side are enough.
template <class Read, class Work, class Write>
void run_pipelined(std::int64_t count, Read const& read, Work const& work, Write const& write) {
  for (std::int64_t index = -1; index <= count; ++index) {
    // These wait in their destructors, so an exception leaves no thread behind.
    std::future<void> reading;
    std::future<void> writing;
    if (index + 1 < count) reading = std::async([&] { read(index + 1); });
    if (index > 0) writing = std::async([&] { write(index - 1); });
    if (index >= 0 && index < count) work(index);
    if (reading.valid()) reading.get();
    if (writing.valid()) writing.get();
  }
}

}  // namespace transom::disk

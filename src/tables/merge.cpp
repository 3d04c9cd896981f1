#include "tables/merge.hpp"

#include <algorithm>
#include <cstring>

#include "tables/writer.hpp"

namespace transom::tables {
namespace {

class RunReader {
 public:
  RunReader(Run const& run, Merge const& merge) : run_(&run), next_(run.memory), end_(run.memory) {
    if (run.memory != nullptr) {
      end_ += run.bytes;
      return;
    }
    std::size_t const bytes = std::min<std::size_t>(merge.buffer_bytes, run.bytes);
    window_ = std::make_unique<Window>(
        Window{merge.file->from(run.offset), std::string(bytes + most_length_bytes, '\0'), merge.discards});
    next_ = end_ = window_->buffer.data();
  }

  [[nodiscard]] Run const& run() const { return *run_; }

  std::uint64_t begin_column() {
    if (static_cast<std::size_t>(end_ - next_) < most_length_bytes && window_) read_more();
    return left_ = take_length(next_);
  }

  template <class Writer>
  void copy_column(Writer& out) {
    while (left_ > static_cast<std::size_t>(end_ - next_)) {
      out.append({next_, end_});
      left_ -= end_ - std::exchange(next_, end_);
      read_more();
    }
    out.append({std::exchange(next_, next_ + left_), left_});
  }

 private:
  struct Window {
    os::RandomFile file;
    std::string buffer;
    bool discards;
    std::int64_t read = 0;
    std::int64_t discarded = 0;
  };

  void read_more() {
    auto& [file, buffer, discards, read, discarded] = *window_;
    std::size_t const kept = end_ - next_;
    std::memmove(buffer.data(), next_, kept);
    std::size_t const count = std::min<std::size_t>(buffer.size() - kept, run_->bytes - read);
    file.read(read, std::as_writable_bytes(std::span(buffer).subspan(kept, count)));
    read += static_cast<std::int64_t>(count);
    constexpr std::int64_t least_hole_bytes = 1 << 20;
    if (discards && count > 0 && (read - discarded >= least_hole_bytes || read == run_->bytes)) {
      file.discard(discarded, read - discarded);
      discarded = read;
    }
    if (read < run_->bytes) file.will_read(read, std::ssize(buffer));
    next_ = buffer.data();
    end_ = next_ + kept + count;
  }

  Run const* run_;
  char const* next_;
  char const* end_;
  std::uint64_t left_ = 0;
  std::unique_ptr<Window> window_;
};

}  // namespace

template <class Writer>
void Merge::into(Writer& out) const {
  std::vector<RunReader> readers;
  readers.reserve(runs.size());
  std::int64_t columns = 0;
  for (Run const& run : runs) {
    readers.emplace_back(run, *this);
    columns = std::max(columns, run.columns);
  }
  std::string const filling = std::string(fill) + cell_end;
  constexpr std::int64_t bytes_between_reports = 1 << 20;
  std::int64_t done = 0;
  std::int64_t reported = 0;
  for (std::int64_t column = 0; column < columns; ++column) {
    std::uint64_t length = 0;
    for (RunReader& reader : readers)
      length += column < reader.run().columns ? reader.begin_column() : reader.run().rows * filling.size();
    out.begin_column(length);
    for (RunReader& reader : readers) {
      if (column < reader.run().columns) {
        reader.copy_column(out);
      } else {
        for (std::int64_t row = 0; row < reader.run().rows; ++row) out.append(filling);
      }
    }
    out.end_column();
    done += static_cast<std::int64_t>(length);
    if (done - reported >= bytes_between_reports) progress(reported = done);
  }
}

template void Merge::into(RunWriter& out) const;
template void Merge::into(LineWriter& out) const;

}  // namespace transom::tables

#include "io/table/transpose/runs.hpp"
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include "io/table/transpose/writer.hpp"

namespace transom::tables {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Has the top bit set in the first byte of `word` that is 0, and in none before it.
std::uint64_t zero_bytes(std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  return (word - ones) & ~word & (ones << 7);
}

/// Copies a cell with its end, and some bytes more, and returns its length. Few cells are longer than two
/// words, and nothing branches on the length of one that is not.
std::size_t copy_cell(char* to, char const* from) {
  std::array<std::uint64_t, 2> words{};
  for (std::size_t done = 0;; done += sizeof words) {
    std::memcpy(words.data(), from + done, sizeof words);
    std::memcpy(to + done, words.data(), sizeof words);
    std::uint64_t const low = zero_bytes(words[0]);
    std::uint64_t const high = zero_bytes(words[1]);
    if ((low | high) == 0) continue;
    std::uint64_t const in_high = -static_cast<std::uint64_t>(low == 0);
    return done + 1 + (in_high & 8) + std::countr_zero(low | (high & in_high)) / 8;
  }
}

/// Takes the next cell of each row, column after column. A line of each row stays in the cache meanwhile.
char* transpose_rows(std::span<char const*> cursors, std::int64_t columns, char* out) {
  std::size_t length_bytes = 1;
  for (std::int64_t column = 0; column < columns; ++column) {
    char* const cells = out + length_bytes;  // Most likely it takes as many as the last did.
    char* end = cells;
    for (char const*& cursor : cursors) {
      char const* const from = cursor;
      std::size_t const bytes = copy_cell(end, from);
      cursor = from + bytes;
      end += bytes;
    }
    std::size_t const length = end - cells;
    length_bytes = (std::bit_width(length) + 6) / 7;
    if (out + length_bytes != cells) std::memmove(out + length_bytes, cells, length);
    out = put_length(out, length) + length;
  }
  return out;
}

}  // namespace

std::size_t room_for_runs(Band const& band) {
  std::size_t lengths = 0;
  std::int64_t previous = -1;
  for (Band::Cells const row : band.rows)
    lengths += std::exchange(previous, row.count) == row.count ? 0 : row.count;
  std::size_t const cells = band.rows.back().end;
  return cells + lengths + cells / 64 + most_length_bytes + cell_slack;
}

std::vector<Run> transpose_band(Band const& band, char* memory) {
  std::vector<Run> runs;
  std::vector<char const*> cursors;
  for (auto row = band.rows.begin(); row != band.rows.end();) {
    std::int64_t const columns = row->count;
    cursors.clear();
    for (; row != band.rows.end() && row->count == columns; ++row) cursors.push_back(&band.text[row->begin]);
    char* const end = transpose_rows(cursors, columns, memory);
    runs.push_back({std::ssize(cursors), columns, end - memory, memory});
    memory = end;
  }
  return runs;
}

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

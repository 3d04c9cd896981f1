#include "io/table/transpose/transpose.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>

#include "io/table/transpose/runs.hpp"
#include "io/table/transpose/writer.hpp"

namespace transom::tables {
namespace {

// Shares of the memory. The bands hold a copy of the window, and a window's runs are up to twice as large as
// it.
std::size_t window_bytes_in(std::int64_t memory) { return std::max<std::int64_t>(memory / 12, 16); }
std::size_t held_bytes_in(std::int64_t memory) { return memory / 2; }
std::size_t block_bytes_in(std::int64_t memory) { return std::clamp<std::int64_t>(memory / 32, 16, 1 << 20); }

/// Memory for runs, from chunks that are used again once they are empty.
class RunMemory {
 public:
  explicit RunMemory(std::size_t chunk_bytes) : chunk_bytes_(chunk_bytes) {}

  char* take(std::size_t bytes) {
    std::scoped_lock const lock(mutex_);
    while (current_ < chunks_.size() && used_ + bytes > chunks_[current_].size()) {
      // One that is too small to be of use would only count against the limit.
      if (used_ == 0) chunks_[current_] = {};
      held_ += chunks_[current_++].size() - std::exchange(used_, 0);
    }
    if (current_ == chunks_.size()) chunks_.emplace_back(std::max(bytes, chunk_bytes_));
    held_ += bytes;
    return reinterpret_cast<char*>(chunks_[current_].data()) + std::exchange(used_, used_ + bytes);
  }

  [[nodiscard]] std::size_t held() const { return held_; }

  void empty() {
    std::erase_if(chunks_, [](device::Buffer const& chunk) { return chunk.size() == 0; });
    current_ = used_ = held_ = 0;
  }

  void release() { chunks_.clear(); }

 private:
  std::size_t chunk_bytes_;
  std::mutex mutex_;
  std::vector<device::Buffer> chunks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;
  std::size_t held_ = 0;
};

class Transposer {
 public:
  Transposer(std::string fill, disk::Budget const& budget)
      : fill_(std::move(fill)),
        budget_(budget),
        memory_(std::min<std::int64_t>(budget.memory / 16, std::int64_t{32} << 20)) {}

  void add(Reader& reader, std::size_t bands) {
    // Its parts are single rows whose columns follow each other, so in the file they make one run.
    io::Row const& first = reader.first_row();
    if (first.is_part()) spill();
    std::vector<std::vector<Run>> made(bands);
    reader.for_each_band([&](Band const& band, std::size_t index) {
      made[index] = transpose_band(band, memory_.take(room_for_runs(band)));
    });
    for (std::vector<Run> const& runs : made) held_.insert(held_.end(), runs.begin(), runs.end());
    if (first.is_part()) return spill_part(first);
    // A run that is being merged takes about four times the size of its description.
    if (memory_.held() + 4 * sizeof(Run) * held_.size() > held_bytes_in(budget_.memory)) spill();
  }

  void write(std::string const& joint, io::Sink const& sink) {
    if (!stored_.empty()) {
      spill();
      memory_.release();
      while (stored_.size() > most_runs()) merge_stored();
    }
    std::vector<Run> const& runs = stored_.empty() ? held_ : stored_;
    std::int64_t total = 0;
    for (Run const& run : runs) total += run.bytes;
    Merge all = merge_of(runs);
    // Some file systems write a range out before they free it, which a small file is otherwise spared.
    all.discards = total >= std::int64_t{1} << 30;
    all.progress = [&](std::int64_t done) { budget_.progress(std::min(done, total), total); };
    LineWriter out(sink, joint, block_bytes_in(budget_.memory));
    all.into(out);
    out.finish();
  }

 private:
  [[nodiscard]] std::size_t most_runs() const {
    constexpr std::size_t least_read_bytes = std::size_t{64} << 10;
    return std::max<std::size_t>(held_bytes_in(budget_.memory) / least_read_bytes, 8);
  }

  [[nodiscard]] Merge merge_of(std::span<Run const> runs) const {
    constexpr std::size_t ample_read_bytes = std::size_t{1} << 20;
    std::size_t const each = held_bytes_in(budget_.memory) / std::max<std::size_t>(runs.size(), 1);
    return {runs, file_ ? &*file_ : nullptr, std::clamp<std::size_t>(each, 1, ample_read_bytes), fill_};
  }

  void append_to_file(std::span<char const> bytes) {
    if (!file_) file_ = os::RandomFile::temporary(budget_.temporary_folder);
    file_->write(std::exchange(file_bytes_, file_bytes_ + std::ssize(bytes)), std::as_bytes(bytes));
  }

  /// As one run at the end of the file.
  Run store(std::span<Run const> runs) {
    Run whole{0, 0, 0, nullptr, file_bytes_};
    for (Run const& run : runs) {
      whole.rows += run.rows;
      whole.columns = std::max(whole.columns, run.columns);
    }
    append_to_file({});
    BlockWriter blocks([this](std::span<char> block) { append_to_file(block); },
                       block_bytes_in(budget_.memory));
    RunWriter out(blocks);
    merge_of(runs).into(out);
    blocks.finish();
    whole.bytes = blocks.bytes();
    return whole;
  }

  void spill() {
    if (!held_.empty()) stored_.push_back(store(held_));
    held_.clear();
    memory_.empty();
  }

  void spill_part(io::Row const& row) {
    if (row.first_column == 0) stored_.push_back({1, 0, 0, nullptr, file_bytes_});
    Run const part = held_.front();
    append_to_file({part.memory, static_cast<std::size_t>(part.bytes)});
    stored_.back().columns += part.columns;
    stored_.back().bytes += part.bytes;
    held_.clear();
    memory_.empty();
  }

  void merge_stored() {
    std::vector<Run> longer;
    for (std::span<Run const> rest = stored_; !rest.empty();) {
      std::span<Run const> const group = rest.first(std::min(rest.size(), most_runs()));
      longer.push_back(store(group));
      rest = rest.subspan(group.size());
    }
    stored_ = std::move(longer);
  }

  std::string fill_;
  disk::Budget const& budget_;
  RunMemory memory_;
  std::vector<Run> held_;
  std::vector<Run> stored_;  ///< They come before those that are held.
  std::optional<os::RandomFile> file_;
  std::int64_t file_bytes_ = 0;
};

}  // namespace

bool needs_temporary_file(std::int64_t bytes, std::int64_t memory) {
  return std::cmp_greater(bytes, held_bytes_in(memory));
}

Outcome transpose(io::Source source, Options const& options, disk::Budget const& budget,
                  io::Notify const& notify, io::Sink const& sink) {
  Outcome outcome;
  auto count_in = [last = std::chrono::steady_clock::now()](double& seconds) mutable {
    auto const now = std::chrono::steady_clock::now();
    seconds += std::chrono::duration<double>(now - std::exchange(last, now)).count();
  };
  std::optional<Reader> reader(std::in_place, std::move(source), options, notify,
                               window_bytes_in(budget.memory));
  Transposer transposer(reader->fill(), budget);
  while (std::size_t const bands = reader->advance()) {
    count_in(outcome.read_seconds);
    transposer.add(*reader, bands);
    count_in(outcome.transpose_seconds);
  }
  outcome.rows = reader->rows();
  outcome.columns = reader->columns();
  outcome.is_abridged = reader->is_abridged();
  std::string const joint = reader->joint();
  reader.reset();
  transposer.write(joint, sink);
  count_in(outcome.write_seconds);
  return outcome;
}

}  // namespace transom::tables

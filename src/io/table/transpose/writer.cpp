#include "io/table/transpose/writer.hpp"

#include <algorithm>

namespace transom::tables {

BlockWriter::BlockWriter(std::function<void(std::span<char>)> sink, std::size_t block_bytes)
    : sink_(std::move(sink)),
      making_(block_bytes),
      writing_(block_bytes),
      next_(begin()),
      end_(begin() + block_bytes) {}

void BlockWriter::append_across_blocks(std::string_view bytes) {
  while (!bytes.empty()) {
    if (next_ == end_) hand_over();
    std::size_t const count = bytes.copy(next_, end_ - next_);
    next_ += count;
    bytes.remove_prefix(count);
  }
}

void BlockWriter::hand_over() {
  if (written_.valid()) written_.get();
  std::span<char> const block(begin(), next_);
  written_ = std::async([this, block] { sink_(block); });
  handed_over_ += std::ssize(block);
  std::swap(making_, writing_);
  next_ = begin();
  end_ = begin() + making_.size();
}

void BlockWriter::finish() {
  if (written_.valid()) written_.get();
  if (next_ != begin()) sink_({begin(), next_});
  handed_over_ += std::exchange(next_, begin()) - begin();
}

LineWriter::LineWriter(io::Sink const& sink, std::string const& joint, std::size_t block_bytes)
    : out_(
          [sink, joint](std::span<char> block) {
            if (joint.size() > 1) {
              std::string padded;
              for (char const& letter : block)
                padded += letter == cell_end ? joint : std::string_view(&letter, 1);
              return sink(padded);
            }
            char const separator =
                joint[0];  // A copy that the block cannot alias, so that the loop takes vectors.
            for (char& letter : block) letter = letter == cell_end ? separator : letter;
            sink({block.data(), block.size()});
          },
          block_bytes) {}

}  // namespace transom::tables

#include "io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <vector>

#include "cpu/threads/thread_pool.hpp"
#include "io/malformed.hpp"
#include "transom/threads.hpp"

namespace transom::io {
namespace {

/// zlib's largest window, with gzip's header and trailer.
constexpr int gzip_window_bits = MAX_WBITS + 16;

/// Eight windows, so that starting afresh costs about 1% in size.
constexpr std::size_t member_bytes = std::size_t{256} << 10;
constexpr std::size_t members_at_once = 8;

class Inflater {
 public:
  explicit Inflater(Source source) : source_(std::move(source)), input_(member_bytes) {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
    watch_header();
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(Inflater const&) = delete;
  Inflater& operator=(Inflater const&) = delete;

  std::size_t read(std::span<char> to) {
    auto const room = static_cast<uInt>(std::min<std::size_t>(to.size(), 1U << 30));
    stream_.next_out = reinterpret_cast<Bytef*>(to.data());
    stream_.avail_out = room;
    while (stream_.avail_out == room && room > 0) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef const*>(input_.data());
        stream_.avail_in = source_(input_);
      }
      if (stream_.avail_in == 0 && !in_member_) {
        if (lacks_bgzip_end_)
          malformed("its gzip data is cut short: it lacks the empty block with which bgzip ends a file");
        break;
      }
      // Tapes and some archivers pad with zeros.
      if (!in_member_ && *stream_.next_in == 0) {
        ++stream_.next_in;
        --stream_.avail_in;
        continue;
      }
      int const status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status == Z_BUF_ERROR) malformed("its gzip data is cut short");
      if (status != Z_OK && status != Z_STREAM_END)
        malformed("its gzip data is damaged: {}",
                  stream_.msg != nullptr ? stream_.msg : "it needs a dictionary");
      in_member_ = status != Z_STREAM_END;
      if (!in_member_) end_member();
    }
    return room - stream_.avail_out;
  }

 private:
  void watch_header() {
    extra_ = {};
    header_ = {};
    header_.extra = extra_.data();
    header_.extra_max = extra_.size();
    inflateGetHeader(&stream_, &header_);
  }

  /// bgzip's members have an extra field named BC. A file of them that is cut between two is still valid
  /// gzip.
  void end_member() {
    lacks_bgzip_end_ = extra_[0] == 'B' && extra_[1] == 'C' && stream_.total_out != 0;
    inflateReset(&stream_);
    watch_header();
  }

  Source source_;
  std::vector<char> input_;
  z_stream stream_{};
  gz_header header_{};
  std::array<Bytef, 2> extra_{};
  bool in_member_ = false;
  bool lacks_bgzip_end_ = false;
};

std::string gzip_member(std::string_view bytes) {
  // Tables of numbers gain little from zlib's usual level 6, which is much slower on them.
  constexpr int level = 4;
  constexpr int usual_memory_level = 8;
  constexpr std::size_t wrapper_bytes = 32;
  std::string member(compressBound(bytes.size()) + wrapper_bytes, '\0');
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, gzip_window_bits, usual_memory_level, Z_DEFAULT_STRATEGY) !=
      Z_OK)
    throw std::bad_alloc();
  stream.next_in = reinterpret_cast<Bytef const*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(member.data());
  stream.avail_out = member.size();
  int const status = deflate(&stream, Z_FINISH);
  member.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END) throw Error(ErrorCode::io_failure, "zlib could not compress the output");
  return member;
}

}  // namespace

Source decompressed(Source compressed) {
  return [inflater = std::make_shared<Inflater>(std::move(compressed))](std::span<char> to) {
    return inflater->read(to);
  };
}

void GzipWriter::write(std::string_view bytes) {
  constexpr std::size_t batch_bytes = members_at_once * member_bytes;
  waiting_.reserve(batch_bytes);
  while (!bytes.empty()) {
    std::string_view const part = bytes.substr(0, batch_bytes - waiting_.size());
    waiting_ += part;
    bytes.remove_prefix(part.size());
    if (waiting_.size() == batch_bytes) compress_waiting();
  }
}

void GzipWriter::finish() {
  if (!waiting_.empty() || !has_member_) compress_waiting();
}

void GzipWriter::compress_waiting() {
  std::vector<std::string> members(
      std::max<std::size_t>(1, (waiting_.size() + member_bytes - 1) / member_bytes));
  cpu::parallel_for(std::ssize(members), num_threads(), [&](std::int64_t index) {
    members[index] = gzip_member(std::string_view(waiting_).substr(index * member_bytes, member_bytes));
  });
  for (std::string const& member : members) sink_(member);
  waiting_.clear();
  has_member_ = true;
}

}  // namespace transom::io

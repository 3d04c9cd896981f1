// One input of a command. Whatever is read counts as the job's time to read, and errors and notes get its
// name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arrays/job.hpp"
#include "io/npy/npy.hpp"
#include "io/table/described_stream.hpp"
#include "os/fail.hpp"
#include "os/input_file.hpp"

namespace transom::cli {

class Input {
 public:
  /// Opens the file, and reads nothing yet. "-" is standard input, and "data.npz:x" is one array of a file.
  explicit Input(std::string const& argument);

  [[nodiscard]] std::string const& name() const { return name_; }
  [[nodiscard]] io::Format format() const { return format_; }
  [[nodiscard]] bool is_text() const { return format_ == io::Format::text; }
  [[nodiscard]] bool is_binary() const { return !is_text() && format_ != io::Format::matrix_market; }
  /// The array's name in its file, or else empty.
  [[nodiscard]] std::string member() const { return member_.value_or(""); }
  [[nodiscard]] io::TextOptions options_for_text(io::TextOptions options) const;

  /// From its first bytes, under gzip if need be. This or `take_as_raw` comes before any of the readers
  /// below.
  void identify(Job& job);
  void take_as_raw(Job& job, io::NpyHeader const& header);

  /// Of a binary file. It reads no element.
  io::ArrayLayout const& read_layout(Job& job);
  /// Then one of these two: the array in memory, or among the job's places. If `as_numbers`, its bytes are
  /// put in this machine's order.
  io::Array load(Job& job, bool as_numbers);
  io::Array leave_in_file(Job& job, bool as_numbers);

  /// A table of numbers or a Matrix Market file. Here and in a stream, an array that is too large for memory
  /// ends up among the job's places.
  io::Array read_numbers(Job& job, io::TextOptions const& options);
  std::vector<io::NamedValue> read_stream(Job& job, io::StreamLayout const& layout,
                                          io::TextOptions const& options);

  /// As `Job::must_stream`, for work that takes `growth` times the input's size. It reads that far into a
  /// pipe.
  bool must_stream(Job const& job, std::int64_t growth);

  /// For a reader of the caller's own. Its errors go through `with_name`.
  io::Source source();
  [[nodiscard]] io::Notify notes() const;
  /// Fails if the output replaces this file, and something of it was left out.
  void refuse_loss(bool is_abridged) const;
  /// What the source will give, if that is known, or can be told from how much of a compressed file it has
  /// taken.
  [[nodiscard]] std::optional<std::int64_t> size() const;
  [[nodiscard]] std::int64_t estimate_size(std::int64_t given) const;

  template <class Parse>
  auto with_name(Job& job, Parse const& parse) const {
    try {
      return parse();
    } catch (io::Malformed const& error) {
      job.output().check_inputs();  // A change would be the true cause.
      fail(error.code(), "cannot read {}: {}", name(), error.what());
    }
  }

 private:
  template <class Parse>
  auto read(Job& job, Parse const& parse);
  void decompress();
  void open_member(Job& job);
  /// Copies a pipe to a temporary file, as far as `most` bytes.
  os::StoredInput store(Job& job, std::int64_t most);
  /// Of a pipe that has given so many bytes, which were kept. Any more are only counted.
  void check_end(std::int64_t given);
  io::Source source_with_bar();
  void take_in(Job& job, io::Array& array) const;

  /// If there is one, `file_` reads from it: through gzip, or as one array of several.
  std::unique_ptr<os::InputFile> outer_;
  std::shared_ptr<std::int64_t> compressed_taken_;
  std::unique_ptr<os::InputFile> file_;
  std::string path_;
  std::optional<std::string> member_;
  std::optional<std::int64_t> member_bytes_;
  std::string name_;
  io::Format format_ = io::Format::text;
  std::optional<io::ArrayLayout> layout_;
  bool is_replaced_ = false;
};

}  // namespace transom::cli

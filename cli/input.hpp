// One input of a command. Whatever is read counts as the job's time to read, and errors and notes get its
// name.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/described_stream.hpp"
#include "io/npy.hpp"
#include "io/table.hpp"
#include "job.hpp"

namespace transom::cli {

class Input {
 public:
  /// Opens the file, and reads nothing yet. "-" is standard input.
  explicit Input(std::string const& path);

  [[nodiscard]] std::string const& name() const { return name_; }

  [[nodiscard]] bool is_text() const { return format_ == io::Format::text; }

  /// From its first bytes. It comes before any of the readers below.
  io::Format identify(Job& job);

  /// Points into the file, and has no element in memory until `load`.
  io::NpyArray read_npy(Job& job);
  void load(Job& job);

  /// Cells that stay text, and point into the file.
  io::Table read_cells(Job& job, std::optional<char> delimiter);

  /// A table of numbers or a Matrix Market file. This and `read_stream` close the file, to free its memory.
  io::Array read_numbers(Job& job, io::TextOptions const& options);
  std::vector<io::NamedValue> read_stream(Job& job, io::StreamLayout const& layout,
                                          io::TextOptions const& options);

 private:
  template <class Parse>
  auto read(Job& job, Parse const& parse);
  std::string_view whole_table();
  [[nodiscard]] io::Notify notes() const;
  io::Source source();
  void look_for_comments(std::string_view text);
  /// Fails if the output replaces this file, and `array` leaves out some of it.
  void refuse_loss(io::Array const& array) const;

  std::unique_ptr<os::InputFile> file_;
  std::string name_;
  io::Extension extension_;
  io::Format format_ = io::Format::text;
  bool is_replaced_ = false;
  /// Counted only if it is replaced.
  std::int64_t comment_marks_ = 0;
};

}  // namespace transom::cli

// One run of a command that makes an array: its device, its memory, its output and its report.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "arrays/output.hpp"
#include "io/array.hpp"
#include "io/containers/member.hpp"
#include "io/disk/places.hpp"
#include "io/format.hpp"
#include "io/npy/dtype.hpp"
#include "memory_arguments.hpp"
#include "report.hpp"
#include "shared_options.hpp"
#include "transom/view.hpp"

namespace transom::cli {

/// Throws `UsageError` for a well-known format that Transom does not write.
void check_output_name(std::string const& argument);

/// All that writing a result takes, besides its elements.
struct ResultForm {
  Dims shape;
  DType dtype;
  char separator = ' ';  ///< For text whose extension names none.
  io::AxisLabels labels = {};
  /// That of a binary input whose elements are only moved.
  std::optional<io::NpyDType> element = std::nullopt;
  /// If there are any, the result is the bytes that hold them all.
  std::vector<io::PlacedMember> members = {};
};

class Job {
 public:
  /// Starts the device and opens the output, so that either fails before anything is read.
  Job(std::string const& output_path, SharedOptions const& options, MemoryArguments const& memory);

  [[nodiscard]] SharedOptions const& options() const { return options_; }
  [[nodiscard]] Output& output() { return output_; }
  [[nodiscard]] Report& report() { return report_; }
  [[nodiscard]] Timings& seconds() { return report_.seconds; }

  [[nodiscard]] disk::Budget const& budget() const { return budget_; }
  /// Those of the arrays that stay in files.
  [[nodiscard]] disk::StoredArrays& stored() { return stored_; }
  [[nodiscard]] bool is_in_file(ConstView const& array) const {
    return stored_.find(array.data()).file != nullptr;
  }

  /// From now on the data must be in memory whole. `cause` is such as "--verify".
  void keep_in_memory(std::string cause);
  [[nodiscard]] bool may_stream() const { return kept_in_memory_by_.empty(); }
  [[nodiscard]] bool may_grow_freely() const { return !may_stream() && !is_memory_given_; }
  /// Counts an array that stays in memory from now on.
  void hold(std::int64_t bytes) { held_bytes_ += bytes; }
  /// Whether work that takes so many bytes more is to be done through files instead. Throws `UsageError` if
  /// `--memory` asks for that, and it cannot be.
  [[nodiscard]] bool must_stream(std::int64_t bytes) const;

  /// In place of the one that the options name.
  void start_device(std::function<Device()> const& choose);

  /// An input that is replaced keeps its format, whatever it is called.
  void add_input(std::string const& path, io::Format format, bool is_replaced, bool is_compressed);
  /// The result must have as many labelled axes, since it replaces this input.
  void keep_labels(std::string const& input, io::AxisLabels const& labels);
  /// In an .npz or safetensors file, unless `-o` has named it.
  void name_result(std::string const& name);

  [[nodiscard]] io::Extension format() const { return format_; }
  [[nodiscard]] bool writes_binary() const;

  /// Comes before the rest. Throws `UsageError` unless the output's format can hold it.
  void set_result(ResultForm result);
  [[nodiscard]] ResultForm const& result() const { return *result_; }
  /// All that comes before the elements of a binary result.
  [[nodiscard]] std::string const& header() const { return header_; }
  /// Where that header and those elements go as they are, if that is a file.
  [[nodiscard]] std::optional<os::RandomFile> binary_file() const;
  /// Takes the result's next elements, in C order. They are whole unless it is binary.
  void write(std::span<std::byte const> elements);

  /// Makes the output appear, and prints the report.
  void finish();

 private:
  void set_members(std::vector<io::PlacedMember> const& members);
  void check_format_holds(io::NpyDType const& element) const;
  void finish_archive();

  SharedOptions options_;
  Report report_;
  std::optional<std::string> given_member_;  ///< By `-o`.
  std::optional<std::string> member_ = given_member_;
  Output output_;
  io::Extension format_;
  bool replaces_input_ = false;
  disk::Budget budget_;
  bool is_memory_given_;
  std::int64_t held_bytes_ = 0;
  disk::StoredArrays stored_;
  std::string kept_in_memory_by_;
  std::string labelled_input_;
  std::int64_t kept_axes_ = 0;
  std::optional<ResultForm> result_;
  std::string header_;
  std::optional<os::RandomFile> npy_in_archive_;
  io::Sink sink_;
  std::int64_t written_ = 0;
};

/// The separator that an extension names.
std::optional<char> separator_of(io::Extension extension);

}  // namespace transom::cli

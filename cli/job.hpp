// One run of a command that makes an array: its device, its output and its report.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/format.hpp"
#include "io/npy_dtype.hpp"
#include "output.hpp"
#include "report.hpp"
#include "shared_options.hpp"
#include "transom/view.hpp"

namespace transom::cli {

/// Throws `UsageError` for a well-known format that Transom does not write.
void check_output_name(std::string const& path);

class Job {
 public:
  /// Starts the device and opens the output, so that either fails before anything is read.
  Job(std::string const& output_path, SharedOptions const& options);

  [[nodiscard]] SharedOptions const& options() const { return options_; }
  [[nodiscard]] Output& output() { return output_; }
  [[nodiscard]] Report& report() { return report_; }
  [[nodiscard]] Timings& seconds() { return report_.seconds; }

  /// In place of the one that the options name.
  void start_device(std::function<Device()> const& choose);

  /// Says whether the output will replace the input that is open as `descriptor`. Such a file keeps its
  /// format, whatever it is called.
  bool add_input(int descriptor, io::Format format);

  /// Throws `UsageError` unless the output's format can hold the result. `element` is that of a .npy input
  /// whose elements are only moved.
  void check_result(Dims const& shape, DType dtype, std::optional<io::NpyDType> const& element = {}) const;
  /// `result` is in C order. `separator` is for text whose extension names none.
  void write(ConstView const& result, char separator, std::optional<io::NpyDType> const& element = {});

  /// Makes the output appear, and prints the report.
  void finish();

 private:
  SharedOptions options_;
  Report report_;
  Output output_;
  io::Extension format_;
  bool replaces_input_ = false;
};

/// The separator that an extension names.
std::optional<char> separator_of(io::Extension extension);

}  // namespace transom::cli

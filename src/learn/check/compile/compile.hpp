// From a user's CUDA or HIP file to the PTX of one of its kernels, and what the machine code makes of that.
#pragma once

#include <filesystem>
#include <memory>

#include "learn/check/ptx/kernel.hpp"
#include "learn/check/ptx/syntax.hpp"
#include "transom/hardware.hpp"

namespace transom::check {

struct Source {
  std::filesystem::path file;
  std::string kernel;                     ///< A name, or an instantiation.
  std::vector<std::string> defines = {};  ///< NAME or NAME=VALUE.
  std::vector<std::filesystem::path> folders = {};
};

struct Compiled {
  std::unique_ptr<std::string const> ptx;
  ptx::Module module;  ///< Its files are only the user's own.
  ptx::Function const* entry = nullptr;
  std::string name = {};
  std::vector<std::string> parameter_types = {};  ///< As C++ spells them. Empty for `extern "C"`.
  std::string compiler = {};                      ///< Such as "nvcc for sm_90".

  // Nothing is known of these for an AMD GPU.
  std::string cubin = {};
  std::optional<int> registers = {};
  std::optional<int> shared_bytes = {};
  int spilled_bytes = 0;
  std::map<int, MachineAccesses> machine_accesses = {};  ///< As in `Linking`.

  explicit Compiled(std::string text)
      : ptx(std::make_unique<std::string>(std::move(text))), module(ptx::parse(*ptx)) {}
};

/// Throws `invalid_argument` with the compiler's messages, and `device_unavailable` if there is no compiler.
[[nodiscard]] Compiled compile(Source const& source, hardware::Architecture const& gpu);

/// What each line of the PTX became in a cubin of one kernel. Empty if that cannot be told.
[[nodiscard]] std::map<int, MachineAccesses> machine_accesses_in(std::string_view cubin);

/// A name that is not C++'s stays as it is.
[[nodiscard]] std::string demangled(std::string_view name);

/// The contents of a text file, less any byte order mark. Throws `io_failure`.
[[nodiscard]] std::string read_source(std::filesystem::path const& file);

}  // namespace transom::check

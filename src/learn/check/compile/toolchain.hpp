// The two compilers. Only files of a temporary folder are named to them, since nvcc hands names to a shell.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace transom::check {

struct Output {
  std::optional<std::string> code;  ///< Nothing if it failed.
  std::string log;
};

class Toolchain {
 public:
  virtual ~Toolchain() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual bool takes_host_code() const = 0;
  /// 90 stands for sm_90.
  [[nodiscard]] virtual std::vector<int> targets() const = 0;
  [[nodiscard]] virtual Output ptx(std::filesystem::path const& unit, std::vector<std::string> const& options,
                                   int target) const = 0;
  /// Of one kernel of the PTX that those arguments gave. Its log has the registers that it uses.
  [[nodiscard]] virtual Output cubin(std::filesystem::path const& unit,
                                     std::vector<std::string> const& options, int target,
                                     std::string const& ptx, std::string const& entry) const = 0;
};

/// The nvcc that `$TRANSOM_NVCC` names or that is found, and otherwise, or if that is "none", NVRTC. It works
/// in `folder`. Throws `device_unavailable`.
[[nodiscard]] std::unique_ptr<Toolchain> find_toolchain(std::filesystem::path const& folder);

void write_file(std::filesystem::path const& path, std::string_view text);

}  // namespace transom::check

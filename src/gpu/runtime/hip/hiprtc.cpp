#include "gpu/runtime/hip/hip.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/runtime/hip/api.hpp"
#include "gpu/runtime/rtc_program.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::hip {
namespace {

namespace fs = std::filesystem;

/// Contraction is off, and division and square roots are exact, so that arithmetic equals the CPU's bit for
/// bit.
constexpr std::array amd_options{"-std=c++20", "-O3", "-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero",
                                 "-fhip-fp32-correctly-rounded-divide-sqrt"};
constexpr std::array nvidia_options{"-std=c++20", "--fmad=false", "-default-device"};

struct LoadedHiprtc {
  HiprtcApi api;
  std::optional<std::vector<std::string>> targets;
};

std::vector<std::string> targets_of(fs::path const& compiler) {
  fs::path const beside = locate_beside(compiler, "libamd_comgr.so");
  if (beside.empty()) {
    fail(ErrorCode::device_unavailable, "hipRTC needs libamd_comgr, which is not in {}",
         compiler.parent_path().string());
  }
  os::SharedLibrary const library(beside);
  ComgrApi api;
  TRANSOM_COMGR_FUNCTIONS(TRANSOM_BIND_FUNCTION)
  std::vector<std::string> targets;
  std::size_t count = 0;
  api.target_count(&count);
  for (std::size_t index = 0; index < count; ++index) {
    char const* name = "";  // Such as "amdgcn-amd-amdhsa--gfx90a".
    api.target_name(index, &name);
    std::string_view const whole = name;
    if (std::size_t const at = whole.find("gfx"); at != whole.npos) targets.emplace_back(whole.substr(at));
  }
  return targets;
}

class Hiprtc final : public Compiler {
 public:
  explicit Hiprtc(fs::path const& path)
      : path_(real_file(path)), identity_(rtc_identity(path_, amd_options)) {}

  [[nodiscard]] std::string path() const override { return path_; }
  [[nodiscard]] std::string identity() const override { return identity_; }

  [[nodiscard]] std::string compile(std::string const& source, std::string const& target) const override {
    bool const for_nvidia = target.starts_with("sm_");
    HiprtcApi const& api = loaded_for(target, for_nvidia);
    RtcProgram const program(api, source);
    program.compile(target, for_nvidia ? std::vector(nvidia_options.begin(), nvidia_options.end())
                                       : std::vector(amd_options.begin(), amd_options.end()));
    return program.output(api.code_size, api.code);
  }

 private:
  HiprtcApi const& loaded_for(std::string const& target, bool for_nvidia) const {
    std::scoped_lock const lock(mutex_);
    if (!loaded_) {
      os::SharedLibrary const library(path_);
      HiprtcApi api;
      TRANSOM_HIPRTC_FUNCTIONS(TRANSOM_BIND_FUNCTION)
      loaded_ = {api, for_nvidia ? std::nullopt : std::optional(targets_of(path_))};
    }
    // Given a target that it does not know, hipRTC can abort the process.
    if (loaded_->targets && std::ranges::count(*loaded_->targets, target) == 0) {
      fail(ErrorCode::device_unavailable,
           "hipRTC ({}) cannot compile for {}; install a later ROCm. This one knows {}", path_.string(),
           target, fmt::join(*loaded_->targets, ", "));
    }
    return loaded_->api;
  }

  fs::path path_;
  std::string identity_;
  mutable std::mutex mutex_;
  mutable std::optional<LoadedHiprtc> loaded_;
};

}  // namespace

std::unique_ptr<Compiler> find_hiprtc(fs::path const& runtime) {
  // At first it was a part of the runtime.
  fs::path const own = locate_beside(runtime, "libhiprtc.so");
  return std::make_unique<Hiprtc>(own.empty() ? runtime : own);
}

}  // namespace transom::gpu::hip

#include "gpu/runtime/cuda/nvrtc.hpp"

#include <array>
#include <charconv>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "gpu/runtime/cuda/api.hpp"
#include "gpu/runtime/embedded_headers.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::cuda {
namespace {

namespace fs = std::filesystem;

/// Contraction is off so that arithmetic equals the CPU's bit for bit.
constexpr std::array language_options{"-std=c++20", "--fmad=false"};

struct LoadedNvrtc {
  NvrtcApi api;
  std::pair<int, int> version;
  std::vector<int> targets;  ///< 90 stands for sm_90.

  void check(Result result) const {
    if (result != success) fail(ErrorCode::device_failure, "NVRTC failed: {}", api.error_string(result));
  }
};

LoadedNvrtc load(fs::path const& path) {
  os::SharedLibrary const library(path);
  LoadedNvrtc nvrtc;
  NvrtcApi& api = nvrtc.api;
  TRANSOM_NVRTC_FUNCTIONS(TRANSOM_BIND_FUNCTION)

  auto& [major, minor] = nvrtc.version;
  nvrtc.check(api.version(&major, &minor));
  int count = 0;
  nvrtc.check(api.target_count(&count));
  nvrtc.targets.resize(count);
  nvrtc.check(api.targets(nvrtc.targets.data()));

  // NVRTC opens its second half by bare name, which fails off the loader's path unless that is loaded
  // already.
  fs::path const builtins = path.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  if (std::error_code absent; fs::exists(builtins, absent)) os::SharedLibrary const preloaded(builtins);
  return nvrtc;
}

int capability_of(std::string const& target) {
  int capability = 0;
  char const* const end = target.data() + target.size() - (target.ends_with('a') ? 1 : 0);
  if (!target.starts_with("sm_") || std::from_chars(target.data() + 3, end, capability).ptr != end) {
    fail(ErrorCode::invalid_argument, "'{}' is not a CUDA target such as sm_90", target);
  }
  return capability;
}

class Program {
 public:
  Program(LoadedNvrtc const& nvrtc, std::string const& source) : nvrtc_(nvrtc) {
    std::vector<char const*> names;
    std::vector<char const*> texts;
    for (EmbeddedHeader const& header : embedded_headers()) {
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    nvrtc.check(nvrtc.api.create_program(&handle_, source.c_str(), "transom_kernel.cu",
                                         static_cast<int>(names.size()), texts.data(), names.data()));
  }
  ~Program() { nvrtc_.api.destroy_program(&handle_); }
  Program(Program const&) = delete;
  Program& operator=(Program const&) = delete;

  void compile(std::string const& architecture) const {
    std::string const target_option = "--gpu-architecture=" + architecture;
    std::vector<char const*> options(language_options.begin(), language_options.end());
    options.push_back(target_option.c_str());
    // From 12.9 NVRTC would start the driver, to keep a second copy of our result in the driver's cache.
    if (nvrtc_.version >= std::pair(12, 9)) options.push_back("--no-cache");

    Result const result =
        nvrtc_.api.compile_program(handle_, static_cast<int>(options.size()), options.data());
    if (result == success) return;
    fail(ErrorCode::device_failure, "NVRTC could not compile a kernel for {} ({}):\n{}", architecture,
         nvrtc_.api.error_string(result), output(nvrtc_.api.log_size, nvrtc_.api.log).c_str());
  }

  [[nodiscard]] std::string cubin() const { return output(nvrtc_.api.cubin_size, nvrtc_.api.cubin); }
  [[nodiscard]] std::string ptx() const { return output(nvrtc_.api.ptx_size, nvrtc_.api.ptx); }

 private:
  [[nodiscard]] std::string output(Result (*measure)(Handle, std::size_t*),
                                   Result (*read)(Handle, char*)) const {
    std::size_t size = 0;
    nvrtc_.check(measure(handle_, &size));
    std::string bytes(size, '\0');
    nvrtc_.check(read(handle_, bytes.data()));
    return bytes;
  }

  LoadedNvrtc const& nvrtc_;
  Handle handle_ = nullptr;
};

class Nvrtc final : public Compiler {
 public:
  explicit Nvrtc(fs::path const& path) {
    std::error_code error;
    path_ = fs::canonical(path, error);
    if (error) path_ = path;
    // Asking for its version would mean loading it. An upgrade changes the file's name, size or time.
    identity_ = fmt::format("{} {} {}", path_.string(), fs::file_size(path_, error),
                            fs::last_write_time(path_, error).time_since_epoch().count());
    for (char const* const option : language_options) identity_ += fmt::format(" {}", option);
  }

  [[nodiscard]] std::string path() const override { return path_; }
  [[nodiscard]] std::string identity() const override { return identity_; }

  [[nodiscard]] std::string compile(std::string const& source, std::string const& target) const override {
    int const wanted = capability_of(target);
    LoadedNvrtc const& nvrtc = loaded();
    int nearest = 0;
    for (int const known : nvrtc.targets) {
      if (known <= wanted && known > nearest) nearest = known;
    }
    if (nearest == 0) {
      fail(ErrorCode::device_unavailable, "NVRTC {}.{} ({}) cannot compile for a GPU as old as {}",
           nvrtc.version.first, nvrtc.version.second, path_.string(), target);
    }
    Program const program(nvrtc, source);
    program.compile(nearest == wanted ? target : fmt::format("compute_{}", nearest));
    return nearest == wanted ? program.cubin() : program.ptx();
  }

 private:
  LoadedNvrtc const& loaded() const {
    std::scoped_lock const lock(mutex_);
    if (!loaded_) loaded_ = load(path_);
    return *loaded_;
  }

  fs::path path_;
  std::string identity_;
  mutable std::mutex mutex_;
  mutable std::optional<LoadedNvrtc> loaded_;
};

}  // namespace

std::unique_ptr<Compiler> find_nvrtc(int newest_major) {
  return std::make_unique<Nvrtc>(locate_nvrtc(newest_major));
}

}  // namespace transom::gpu::cuda

#include "learn/check/compile/toolchain.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "gpu/runtime/cuda/cuda.hpp"
#include "gpu/runtime/library_search.hpp"
#include "learn/check/compile/compile.hpp"
#include "os/atomic_file.hpp"
#include "os/fail.hpp"

namespace transom::check {
namespace {

namespace fs = std::filesystem;
using Options = std::vector<std::string>;

class Nvcc final : public Toolchain {
 public:
  Nvcc(fs::path program, fs::path folder) : program_(std::move(program)), folder_(std::move(folder)) {}

  [[nodiscard]] std::string name() const override { return "nvcc"; }
  [[nodiscard]] bool takes_host_code() const override { return true; }

  [[nodiscard]] std::vector<int> targets() const override {
    Output const listed = run({"--list-gpu-arch"}, "log");
    std::istringstream lines(listed.log);
    std::vector<int> found;
    for (int target = 0; lines.ignore(INT32_MAX, '_') >> target;) found.push_back(target);
    if (!listed.code || found.empty())
      fail(ErrorCode::device_unavailable, "{} does not work: {}", program_.string(), listed.log);
    return found;
  }

  [[nodiscard]] Output ptx(fs::path const& unit, Options const& options, int target) const override {
    Options all{
        "-ptx", "-w", "--expt-relaxed-constexpr", "--extended-lambda", fmt::format("-arch=sm_{}", target),
        unit,   "-o", folder_ / "made.ptx"};
    all.insert(all.end(), options.begin(), options.end());
    return run(all, "made.ptx");
  }

  [[nodiscard]] Output cubin(fs::path const& /*unit*/, Options const& /*options*/, int target,
                             std::string const& ptx, std::string const& entry) const override {
    write_file(folder_ / "made.ptx", ptx);
    return run({"-cubin", "-lineinfo", "-Xptxas=-v", "-e", entry, fmt::format("-arch=sm_{}", target),
                folder_ / "made.ptx", "-o", folder_ / "made.cubin"},
               "made.cubin");
  }

 private:
  [[nodiscard]] Output run(Options words, char const* result) const {
    words.insert(words.begin(), program_);
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    fs::path const log = folder_ / "log";
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                       0600);
    ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    int const error = ::posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail(ErrorCode::device_unavailable, "cannot run {}: {}", words[0], std::strerror(error));
    int status = -1;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return {status == 0 ? std::optional(read_source(folder_ / result)) : std::nullopt, read_source(log)};
  }

  fs::path program_;
  fs::path folder_;
};

class RuntimeCompiler final : public Toolchain {
 public:
  [[nodiscard]] std::string name() const override { return "NVRTC"; }
  [[nodiscard]] bool takes_host_code() const override { return false; }
  [[nodiscard]] std::vector<int> targets() const override { return gpu::cuda::nvrtc_targets(library_); }

  [[nodiscard]] Output ptx(fs::path const& unit, Options const& options, int target) const override {
    return run(unit, options, fmt::format("compute_{}", target));
  }

  [[nodiscard]] Output cubin(fs::path const& unit, Options const& options, int target,
                             std::string const& /*ptx*/, std::string const& entry) const override {
    Options all = options;
    all.insert(all.end(), {"--ptxas-options=-v", "--ptxas-options=--entry=" + entry});
    return run(unit, all, fmt::format("sm_{}", target));
  }

 private:
  [[nodiscard]] Output run(fs::path const& unit, Options options, std::string const& target) const {
    options.insert(options.end(), {"-w", "-default-device"});
    for (fs::path const& header : gpu::files_under({library_.parent_path().parent_path()},
                                                   {"include", "../cuda_runtime/include"}, "cuda_fp16.h")) {
      options.push_back("-I" + header.parent_path().string());
      options.push_back("-I" + header.parent_path().string() + "/cccl");
    }
    try {
      auto [code, log] = gpu::cuda::compile_with_options(library_, read_source(unit), target, options);
      return {std::move(code), std::move(log)};
    } catch (Error const& error) {
      std::string_view const message = error.what();
      return {std::nullopt, std::string(message.substr(message.find('\n') + 1))};
    }
  }

  fs::path library_ = gpu::cuda::locate_nvrtc(gpu::cuda::newest_nvrtc);
};

}  // namespace

void write_file(fs::path const& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  os::AtomicFile file(path);
  file.write(text);
  file.commit();
}

std::unique_ptr<Toolchain> find_toolchain(fs::path const& folder) {
  std::string const choice = gpu::environment("TRANSOM_NVCC");
  fs::path const nvcc = choice.empty()     ? gpu::cuda::locate_nvcc()
                        : choice == "none" ? fs::path()
                                           : fs::path(choice);
  if (!nvcc.empty()) return std::make_unique<Nvcc>(nvcc, folder);
  try {
    return std::make_unique<RuntimeCompiler>();
  } catch (Error const& error) {
    fail(ErrorCode::device_unavailable,
         "check needs nvcc, which `pip install 'transom[check]'` installs, and g++ for that. NVRTC can stand "
         "in, but {}",
         error.what());
  }
}

}  // namespace transom::check

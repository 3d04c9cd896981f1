// The host time of a GPU call: the first in a process, with a cold and a warm kernel cache, and a repeated
// one. Each first call is made in a child of its own, forked before any driver has started.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "bench/case_table.hpp"
#include "exec/device/choice.hpp"
#include "exec/device/memory.hpp"
#include "exec/device/stream.hpp"
#include "gpu/runtime/queue.hpp"

namespace {

using namespace transom;
namespace fs = std::filesystem;

Device const the_gpu = device::first_gpu();

/// From the quickest kernel to compile to the slowest, and last the slowest to plan.
constexpr std::string_view permutations =
    "suite\tname\tdtype\tshape\taxes\n"
    "latency\tsmall\tfloat32\t32,48\t1,0\n"
    "latency\taligned\tfloat32\t4096,4096\t1,0\n"
    "latency\todd\tfloat32\t4099,4111\t1,0\n"
    "latency\todd-bytes\tuint8\t8191,8209\t1,0\n"
    "latency\todd-bytes-rank-5\tuint8\t35,17,167,61,15\t4,3,2,0,1\n"
    "latency\trank-16\tcomplex64\t2,3,2,3,2,3,2,3,2,3,2,3,2,3,2,3\t9,3,14,8,0,13,5,11,1,15,6,12,2,7,4,10\n";

constexpr std::string_view expressions =
    "suite\tname\texpression\toperands\n"
    "latency\tfused-small\t(A + B.T) * (B.T - A)\tA=float32[32,48] B=float32[48,32]\n"
    "latency\tfused-int64\t(A + B.T) * (B.T - A)\tA=int64[8192,8192] B=int64[8192,8192]\n"
    "latency\tfused-odd-float16\t(A + B.T) * (B.T - A)\tA=float16[4099,4111] B=float16[4111,4099]\n"
    "latency\tfused-int8\t(A + B.T) * (B.T - A)\tA=int8[8192,8192] B=int8[8192,8192]\n"
    "latency\tsum-small\tsum(A, axis=1)\tA=float32[32,48]\n"
    "latency\tsum-all\tsum(A)\tA=float32[4096,4096]\n"
    "latency\tsum-first\tsum(A, axis=0)\tA=float16[4099,4111]\n";

/// Making one starts the driver and the context, which is therefore in no figure.
template <class Case>
class Caller {
 public:
  explicit Caller(Case const& problem)
      : problem_(problem), in_(problem.buffer_bytes(), the_gpu), out_(in_.size(), the_gpu) {
    device::fill_bytes(in_.data(), std::byte{1}, in_.size(), the_gpu, stream_.handle());
    stream_.synchronize();
  }

  /// The seconds that each call took to queue. Making the views is part of a call; parsing is not.
  [[nodiscard]] double time(int calls) const {
    auto const start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call)
      problem_.run(out_.data(), in_.data(), the_gpu, {.stream = stream_.handle()});
    std::chrono::duration<double> const elapsed = std::chrono::steady_clock::now() - start;
    stream_.synchronize();
    return elapsed.count() / calls;
  }

 private:
  gpu::Queue context_{the_gpu, nullptr};  // Current throughout, as in a program that uses the CUDA runtime.
  Case problem_;
  device::Stream stream_{the_gpu};
  device::Buffer in_;
  device::Buffer out_;
};

double median_of(int count, std::function<double()> const& measure) {
  std::vector<double> samples(count);
  std::ranges::generate(samples, measure);
  std::ranges::sort(samples);
  return samples[count / 2];
}

double in_child(std::function<double()> const& measure) {
  static void* const shared =
      ::mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t const child = shared == MAP_FAILED ? -1 : ::fork();
  if (child == 0) {
    try {
      *static_cast<double*>(shared) = measure();
      ::_exit(0);
    } catch (std::exception const& error) {
      fmt::print(stderr, "{}\n", error.what());
      ::_exit(1);
    }
  }
  int status = -1;
  if (child < 0 || ::waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error("a measurement failed");
  }
  return *static_cast<double*>(shared);
}

template <class Case>
void report(Case const& problem, fs::path const& cache) {
  auto const first_call = [&] { return in_child([&] { return Caller(problem).time(1); }); };
  double const cold = median_of(3, [&] {
    fs::remove_all(cache);
    return first_call();
  });
  double const warm = median_of(3, first_call);
  // A batch is shorter than the driver's launch queue, so that the host never waits for the GPU.
  double const repeated = in_child([&] {
    Caller const caller(problem);
    return median_of(51, [&] { return caller.time(200); });
  });
  fmt::print("{:<22} {:>9.0f} ms {:>9.2f} ms {:>9.2f} us\n", problem.name, cold * 1e3, warm * 1e3,
             repeated * 1e6);
  std::fflush(stdout);
}

}  // namespace

int main() {
  std::string folder = (fs::temp_directory_path() / "transom-latency-XXXXXX").string();
  if (::mkdtemp(folder.data()) == nullptr) {
    std::perror(folder.c_str());
    return 1;
  }
  fs::path const cache = fs::path(folder) / "cache";
  ::setenv("TRANSOM_CACHE_DIR", cache.c_str(), 1);

  int status = 0;
  try {
    fmt::print("{:<22} {:>12} {:>12} {:>12}\n", "case", "first, cold", "first, warm", "repeated");
    auto const report_all = [&](auto const& cases) {
      for (auto const& problem : cases) report(problem, cache);
    };
    for (std::string_view const table : {permutations, expressions}) {
      std::visit(report_all, bench::parse_cases(table, "gpu_latency"));
    }
  } catch (std::exception const& error) {
    fmt::print(stderr, "{}\n", error.what());
    status = 1;
  }
  fs::remove_all(folder);
  return status;
}

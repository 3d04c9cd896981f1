// Measures the plans that the GPU planner chooses among, to check its tuning or fit it to another GPU.
//
//   tune_gpu list CASES         prints every candidate with its traits; needs no GPU
//   tune_gpu source CASES JOBS  prints the kernel source of each job
//   tune_gpu time CASES JOBS    prints each job's fraction of copy speed, under several orders of the blocks
//
// JOBS holds lines of `list`; their first three columns (case, box, threads) are read.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <unistd.h>

#include "bench/cases.hpp"
#include "device/buffer.hpp"
#include "device/stream.hpp"
#include "device/transfer.hpp"
#include "gpu/plan/direct_plan.hpp"
#include "gpu/plan/kernel_source.hpp"
#include "gpu/plan/cost.hpp"
#include "gpu/plan/lanes.hpp"
#include "gpu/plan/staging.hpp"
#include "gpu/plan/tile_plan.hpp"
#include "gpu/plan/traits.hpp"
#include "gpu/plan/walks.hpp"
#include "gpu/runtime/cuda/nvrtc.hpp"
#include "gpu/runtime/queue.hpp"
#include "portable/tile_map.hpp"

namespace transom::gpu {
namespace {

constexpr Device device_0 = Device::cuda(0);
constexpr BoxSizes sizes{2048, 40 << 10};

struct Job {
  bench::Case const* problem;
  std::string box;
  int threads;
  std::string prelude;
  std::vector<GridOrder> orders;
};

struct Run {
  std::string source;
  Launch launch;
  std::vector<char> arguments;
  GridOrder order;
};

WordNest nest_of(bench::Case const& problem, void* out, void const* in) {
  return make_word_nest(make_copy_nest(problem.out_view(out), problem.in_view(in)));
}

void* const nowhere = reinterpret_cast<void*>(std::uintptr_t{1} << 32);

void list(std::vector<bench::Case> const& cases) {
  fmt::print("case\tbox\tthreads\tword\trank\tnest_rank\tbytes\tfill\thalo\ttiles\twindow\telastic\tpasses\tout_passes\tcuts");
  for (char const* side : {"out", "in"}) fmt::print("\t{0}_access\t{0}_run_rank\t{0}_parts\t{0}_run\t{0}_line\t{0}_align\t{0}_use\t{0}_steady\t{0}_along\t{0}_rows", side);
  fmt::print("\n");
  for (auto const& problem : cases) {
    WordNest const nest = nest_of(problem, nowhere, nowhere);
    for_each_box(nest, sizes, [&](Box const& box) {
      auto tile = make_tile(nest, box);
      if (!tile) return;
      for (int const threads : {64, 128, 160, 192, 256, 288, 384, 512}) {
        set_threads(*tile, threads);
        if (!fits(*tile, arch::h100())) continue;
        TileTraits const t = tile_traits(nest, box, *tile);
        fmt::print("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{:.4f}\t{:.4f}\t{:.0f}\t{}\t{}\t{}\t{}\t{}", problem.name, to_string(box), threads, tile->word,
                   tile->rank, nest.rank(), t.bytes, t.fill, t.halo, t.tiles, tile->window, tile->elastic, pass_count(tile->walks[1].lanes), pass_count(tile->walks[0].lanes),
                   std::ranges::count(box.used(), true, &BoxEdge::cut));
        for (int const operand : {0, 1}) {
          SideTraits const& s = operand == 0 ? t.out : t.in;
          auto const& walk = tile->walks[operand];
          fmt::print("\t{}\t{}\t{}\t{:.0f}\t{:.0f}\t{}\t{:.4f}\t{}\t{}\t{}", static_cast<int>(walk.access), walk.run_rank, std::max(1, std::ranges::max(walk.parts)),
                     s.run_bytes, s.line_bytes, s.alignment, tile_cost(*tile, t, arch::h100()), walk.lanes.steady, walk.lanes.passes_along, walk.rows);
        }
        fmt::print("\n");
      }
    });
  }
}

std::vector<Job> read_jobs(std::vector<bench::Case> const& cases, char const* path) {
  std::vector<Job> jobs;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::array<std::string, 5> field;
    for (std::string& text : field) std::getline(fields, text, '\t');
    auto const problem = std::ranges::find(cases, field[0], &bench::Case::name);
    if (problem == cases.end()) continue;
    std::ranges::replace(field[3], ';', '\n');
    Job job{&*problem, field[1], std::stoi(field[2]), field[3] + "\n", {}};
    std::istringstream orders(field[4]);
    for (GridOrder order{}; orders >> order.output_bytes >> order.input_bytes;) job.orders.push_back(order);
    jobs.push_back(job);
  }
  return jobs;
}

void stretches(std::vector<Job> const& jobs) {
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    Job const& job = jobs[at];
    WordNest const nest = nest_of(*job.problem, nowhere, nowhere);
    bool done = false;
    for_each_box(nest, sizes, [&](Box const& box) {
      if (done || to_string(box) != job.box) return;
      done = true;
      portable::Tile tile = make_tile(nest, box).value();
      set_threads(tile, job.threads);
      BankCycles const banks = bank_cycles(with_staging(tile, 32), 1, 32);
      for (GridOrder const order : job.orders) {
        auto const grid = make_grid(nest, box, tile, order);
        fmt::print("{}\t{}\t{}\t{}\t{}\t{}", at, order.output_bytes, order.input_bytes, banks.staging, banks.gathering, grid.size());
        for (int const operand : {0, 1}) {
          for (double const bytes : {0, 1 << 18, 1 << 20, 1 << 22, 1 << 24}) fmt::print("\t{:.0f}", stretch_bytes(nest, box, grid, std::max(1.0, bytes / box.words() / nest.word()), operand));
        }
        fmt::print("\n");
      }
    });
  }
}

template <class Arguments>
std::vector<char> bytes_of(Arguments const& arguments) {
  auto const* const first = reinterpret_cast<char const*>(&arguments);
  return {first, first + sizeof arguments};
}

std::vector<Run> runs_of(Job const& job, void* out, void const* in) {
  WordNest const nest = nest_of(*job.problem, out, in);
  auto const threads = static_cast<unsigned>(job.threads);
  if (job.box.starts_with("direct ")) {
    DirectPlan const plan = plan_direct(nest, {job.threads, std::stoi(job.box.substr(7)), 1});
    return {{job.prelude + kernel_source(plan.direct), {plan.blocks, threads}, bytes_of(plan.arguments), {}}};
  }
  std::vector<Run> runs;
  for_each_box(nest, sizes, [&](Box const& box) {
    if (!runs.empty() || to_string(box) != job.box) return;
    portable::Tile tile = make_tile(nest, box).value();
    set_threads(tile, job.threads);
    std::vector<TilePlan> plans;
    int rank = 0;
    for (GridOrder const order : job.orders) {
      plans.push_back(plan_tiles(nest, box, tile, order).value());
      rank = std::max(rank, plans.back().tile.grid_rank);
    }
    // One kernel serves every order.
    tile = plans[0].tile;
    tile.grid_rank = rank;
    std::string const source = job.prelude + kernel_source(with_staging(tile, 32), arch::h100());
    for (TilePlan& plan : plans) {
      for (int at = plan.tile.grid_rank; at < rank; ++at) plan.arguments.grid[at].radix = portable::Divider::by(1);
      runs.push_back({source, {plan.blocks, threads}, bytes_of(plan.arguments), job.orders[runs.size()]});
    }
  });
  return runs;
}

/// Sets a flag if two buffers differ.
bool differ(Queue const& queue, std::byte const* a, std::byte const* b, std::size_t bytes, std::byte* flag) {
  struct Arguments {
    void const* a;
    void const* b;
    std::size_t chunks;
    void* flag;
  } const arguments{a, b, (bytes + 15) / 16, flag};
  Kernel const kernel = queue.kernel(R"(
    struct Arguments { uint4 const* a; uint4 const* b; size_t chunks; char* flag; };
    extern "C" __global__ void transom_kernel(Arguments p) {
      size_t const at = blockIdx.x * size_t{256} + threadIdx.x;
      if (at >= p.chunks) return;
      uint4 const a = p.a[at], b = p.b[at];
      if (a.x != b.x || a.y != b.y || a.z != b.z || a.w != b.w) *p.flag = 1;
    })");
  device::fill_bytes(flag, {}, 1, device_0);
  queue.launch(kernel, {static_cast<unsigned>(arguments.chunks / 256 + 1), 256}, &arguments);
  bool different = false;
  device::download(&different, flag, 1, device_0);
  return different;
}

template <class Work>
double seconds(Work const& work) {
  constexpr int batch = 4;
  static device::Timer timer(device_0);
  std::array<double, 2> times{};
  for (double& time : times) {
    work();
    timer.start();
    for (int call = 0; call < batch; ++call) work();
    time = timer.stop() / batch;
  }
  return std::ranges::min(times);
}

void time_jobs(std::vector<Job> const& jobs) {
  for (std::size_t worker = 0; worker < 15; ++worker) {
    if (fork() != 0) continue;
    auto const compiler = cuda::find_nvrtc(13);
    for (std::size_t at = worker; at < jobs.size(); at += 15) {
      auto const runs = runs_of(jobs[at], nowhere, nowhere);
      std::ofstream(fmt::format("/tmp/k{}.part", at)) << (runs.empty() ? "" : compiler->compile(runs[0].source, "sm_90"));
      std::filesystem::rename(fmt::format("/tmp/k{}.part", at), fmt::format("/tmp/k{}.bin", at));
    }
    _exit(0);
  }
  std::size_t capacity = 0;
  for (Job const& job : jobs) capacity = std::max(capacity, job.problem->bytes() + 64);
  device::Buffer const in(capacity, device_0), out(capacity, device_0), expected(capacity, device_0), flag(1, device_0);
  std::vector<std::uint64_t> noise(capacity / 8);
  std::ranges::generate(noise, std::mt19937_64(1));
  device::upload(in.data(), noise.data(), noise.size() * 8, device_0);

  Queue const queue(device_0, nullptr);
  double copy_seconds = 0;
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    Job const& job = jobs[at];
    std::size_t const bytes = job.problem->bytes();
    if (at == 0 || job.problem != jobs[at - 1].problem) {
      DirectPlan const plain = plan_direct(nest_of(*job.problem, expected.data(), in.data()), {256, 1, 32});
      device::fill_bytes(expected.data(), {}, bytes + 16, device_0);
      queue.launch(queue.kernel(kernel_source(plain.direct)), {plain.blocks, 256}, &plain.arguments);
      std::array<double, 5> times{};
      for (double& time : times) time = seconds([&] { queue.copy_bytes(out.data(), in.data(), bytes); });
      std::ranges::sort(times);
      copy_seconds = times[2];
    }
    auto const runs = runs_of(job, out.data(), in.data());
    if (runs.empty()) continue;
    while (!std::filesystem::exists(fmt::format("/tmp/k{}.bin", at))) usleep(1000);
    std::stringstream image;
    image << std::ifstream(fmt::format("/tmp/k{}.bin", at)).rdbuf();
    Kernel const kernel = queue.driver().load(image.str(), "transom_kernel");
    for (Run const& run : runs) {
      bool const check = &run == &runs.back();
      if (check) device::fill_bytes(out.data(), {}, bytes + 16, device_0);
      double const time = seconds([&] { queue.launch(kernel, run.launch, run.arguments.data()); });
      bool const wrong = check && differ(queue, out.data(), expected.data(), bytes, flag.data());
      fmt::print("{}\t{}\t{}\t{:.4f}\t{}\n", at, run.order.output_bytes, run.order.input_bytes, copy_seconds / time, wrong ? "WRONG" : "ok");
    }
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace transom::gpu

int main(int count, char** words) try {
  using namespace transom;
  using namespace transom::gpu;
  std::string_view const mode = count > 1 ? words[1] : "";
  auto const cases = bench::read_cases(words[2]);
  if (mode == "list") list(cases);
  if (mode == "source") {
    for (Job const& job : read_jobs(cases, words[3])) fmt::print("{}\f", runs_of(job, nowhere, nowhere).at(0).source);
  }
  if (mode == "stretch") stretches(read_jobs(cases, words[3]));
  if (mode == "time") time_jobs(read_jobs(cases, words[3]));
} catch (std::exception const& error) {
  fmt::print(stderr, "tune_gpu: {}\n", error.what());
  return 1;
}

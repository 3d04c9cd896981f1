// Usage: mpirun -n P mpi_transpose [ROWS COLUMNS]...
//
// Transposes float64 matrices that are held in slabs of rows, beside a bare MPI_Alltoall of the same bytes,
// and beside FFTW and ScaLAPACK where they are installed. Every result is checked. The sides are rounded up
// to a multiple of P.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bench/sampling.hpp"
#include "exec/device/memory.hpp"
#include "transom/mpi.hpp"

#ifdef TRANSOM_HAS_FFTW
#include <fftw3-mpi.h>
#endif

#ifdef TRANSOM_HAS_SCALAPACK
// It has no header.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, char const* order, int rows, int columns);
void pdtran_(int const* m, int const* n, double const* alpha, double const* a, int const* a_row,
             int const* a_column, int const* a_layout, double const* beta, double* c, int const* c_row,
             int const* c_column, int const* c_layout);
}
// NOLINTEND(readability-identifier-naming)
#endif

namespace transom::bench {
namespace {

/// This rank has `m / ranks` rows of the matrix, and gets `n / ranks` of its transpose.
struct Slabs {
  int rank;
  int ranks;
  int m;
  int n;
  double* in;
  double* out;

  [[nodiscard]] std::int64_t elements() const { return std::int64_t{m} / ranks * n; }
};

struct Rival {
  std::string name;
  std::function<void()> run;
  std::vector<double> seconds = {};
};

std::vector<Rival> rivals_on(Slabs const& slabs) {
  auto const in = mpi::block({slabs.m, slabs.n}, {slabs.ranks, 1}, slabs.rank);
  auto const out = mpi::block({slabs.n, slabs.m}, {slabs.ranks, 1}, slabs.rank);
  auto const plan = std::make_shared<mpi::Plan>(MPI_COMM_WORLD, Dims{slabs.m, slabs.n}, Dims{1, 0}, in, out);
  auto const each = static_cast<int>(slabs.elements() / slabs.ranks);
  std::vector<Rival> rivals{
      {"Transom", [=] { plan->execute(view(slabs.out, out.shape), view(slabs.in, in.shape)); }},
      {"MPI_Alltoall",
       [=] { MPI_Alltoall(slabs.in, each, MPI_DOUBLE, slabs.out, each, MPI_DOUBLE, MPI_COMM_WORLD); }}};
#ifdef TRANSOM_HAS_FFTW
  fftw_mpi_init();
  std::shared_ptr<fftw_plan_s> const theirs(
      fftw_mpi_plan_transpose(slabs.m, slabs.n, slabs.in, slabs.out, MPI_COMM_WORLD,
                              FFTW_MEASURE | FFTW_DESTROY_INPUT),
      fftw_destroy_plan);
  rivals.push_back({"FFTW", [=] { fftw_execute(theirs.get()); }});
#endif
#ifdef TRANSOM_HAS_SCALAPACK
  // Its matrices are column-major, so a slab of rows is one of columns.
  int context = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", 1, slabs.ranks);
  auto const layout = [&](int rows, int columns) {
    return std::array{1, context, rows, columns, rows / slabs.ranks, columns / slabs.ranks, 0, 0, rows};
  };
  rivals.push_back({"pdtran", [=, a = layout(slabs.n, slabs.m), c = layout(slabs.m, slabs.n)] {
                      int const first = 1;
                      double const one = 1;
                      double const zero = 0;
                      pdtran_(&slabs.m, &slabs.n, &one, slabs.in, &first, &first, a.data(), &zero, slabs.out,
                              &first, &first, c.data());
                    }});
#endif
  return rivals;
}

bool transposes(Rival const& rival, Slabs const& slabs) {
  for (std::int64_t at = 0; at < slabs.elements(); ++at) {
    slabs.in[at] = static_cast<double>(slabs.rank * slabs.elements() + at);
    slabs.out[at] = -1;
  }
  rival.run();
  int is_right = 1;
  for (std::int64_t at = 0; at < slabs.elements(); ++at) {
    std::int64_t const row = (slabs.rank * slabs.elements() + at) / slabs.m;
    is_right &= slabs.out[at] == static_cast<double>(at % slabs.m * slabs.n + row) ? 1 : 0;
  }
  MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return is_right != 0;
}

/// Until the last rank has finished.
double seconds_for(Rival const& rival) {
  MPI_Barrier(MPI_COMM_WORLD);
  double const start = MPI_Wtime();
  rival.run();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

bool compare(Slabs slabs) {
  device::Buffer const in(slabs.elements() * sizeof(double));
  device::Buffer const out(in.size());
  slabs.in = reinterpret_cast<double*>(in.data());
  slabs.out = reinterpret_cast<double*>(out.data());
  std::vector<Rival> rivals = rivals_on(slabs);
  for (Rival const& rival : rivals) {
    if (transposes(rival, slabs) || rival.name == "MPI_Alltoall") continue;
    if (slabs.rank == 0) fmt::print(stderr, "the result of {} is wrong\n", rival.name);
    return false;
  }
  constexpr int rounds = 9;
  for (int round = 0; round < rounds; ++round) {
    for (Rival& rival : rivals) rival.seconds.push_back(seconds_for(rival));
  }
  std::string line = fmt::format("{} x {} on {} ranks: Transom {:.1f} ms", slabs.m, slabs.n, slabs.ranks,
                                 1e3 * median(rivals[0].seconds));
  for (Rival const& rival : std::span(rivals).subspan(1))
    line += fmt::format(", {:.2f} times the speed of {}", median(rival.seconds) / median(rivals[0].seconds),
                        rival.name);
  if (slabs.rank == 0) fmt::print("{}\n", line);
  return true;
}

}  // namespace
}  // namespace transom::bench

int main(int count, char** words) try {
  int provided = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
  transom::bench::Slabs slabs{};
  MPI_Comm_rank(MPI_COMM_WORLD, &slabs.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &slabs.ranks);
  std::vector sides{8192, 8192, 10'000, 6000, 1000, 70'000};
  if (count > 1) sides.clear();
  for (int word = 1; word < count; ++word) sides.push_back(std::max(1, std::stoi(words[word])));
  bool is_right = true;
  for (std::size_t at = 0; is_right && at + 1 < sides.size(); at += 2) {
    slabs.m = (sides[at] + slabs.ranks - 1) / slabs.ranks * slabs.ranks;
    slabs.n = (sides[at + 1] + slabs.ranks - 1) / slabs.ranks * slabs.ranks;
    is_right = transom::bench::compare(slabs);
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
} catch (std::exception const& error) {
  fmt::print(stderr, "{}\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}

#include "cpu/matmul/blas.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <tuple>
#include <vector>

#include "os/fail.hpp"
#include "os/limits.hpp"
#include "os/shared_library.hpp"

namespace transom::cpu {

/// CBLAS's integers have 32 or 64 bits, as the library was built. Either takes a whole register or stack slot
/// on the 64-bit Linux ABIs, so passing 64 suits both.
template <class Factor>
using Gemm = void(int order, int a_transposed, int b_transposed, std::int64_t m, std::int64_t n,
                  std::int64_t k, Factor alpha, void const* a, std::int64_t a_pitch, void const* b,
                  std::int64_t b_pitch, Factor beta, void* out, std::int64_t out_pitch);

struct BlasLibrary {
  std::string description;   ///< Empty if there is no library.
  bool is_suitable = false;  ///< Known to be fast, and safe to call from many threads and after `fork`.
  int most_threads = std::numeric_limits<int>::max();
  Gemm<float>* sgemm = nullptr;
  Gemm<double>* dgemm = nullptr;
  Gemm<void const*>* cgemm = nullptr;
  Gemm<void const*>* zgemm = nullptr;
  int (*get_threads)() = nullptr;  ///< OpenBLAS has one count for the process,
  void (*set_threads)(int) = nullptr;
  int (*swap_own_threads)(int) = nullptr;  ///< and MKL one for each thread.
};

namespace {

template <class Function>
bool try_bind(os::SharedLibrary const& file, Function*& function, char const* symbol) {
  try {
    file.bind(function, symbol);
    return true;
  } catch (Error const&) {
    return false;
  }
}

struct Renaming {
  char const* prefix;
  char const* suffix;

  std::string operator()(char const* usual) const { return prefix + std::string(usual) + suffix; }
};

/// The OpenBLAS in a wheel has names of its own, so as to clash with no other: NumPy 1's, NumPy 2's, SciPy's.
Renaming renaming_of(os::SharedLibrary const& file) {
  for (Renaming const renaming : {Renaming{"", "64_"}, {"scipy_", "64_"}, {"scipy_", ""}}) {
    if (void (*found)() = nullptr; try_bind(file, found, renaming("cblas_sgemm").c_str())) return renaming;
  }
  return {"", ""};
}

BlasLibrary open_blas(std::string const& name) {
  os::SharedLibrary const file(name);
  Renaming const symbol = renaming_of(file);
  BlasLibrary library{.description = name};
  file.bind(library.sgemm, symbol("cblas_sgemm").c_str());
  file.bind(library.dgemm, symbol("cblas_dgemm").c_str());
  file.bind(library.cgemm, symbol("cblas_cgemm").c_str());
  file.bind(library.zgemm, symbol("cblas_zgemm").c_str());

  std::string version;
  if (char const* (*text)() = nullptr; try_bind(file, text, symbol("openblas_get_config").c_str())) {
    version = text();
    int (*threading)() = nullptr;
    file.bind(threading, symbol("openblas_get_parallel").c_str());
    file.bind(library.get_threads, symbol("openblas_get_num_threads").c_str());
    file.bind(library.set_threads, symbol("openblas_set_num_threads").c_str());
    library.is_suitable = threading() == 1;  // 0 may lack locks, and 2 is OpenMP.
    // It has buffers for only so many callers.
    constexpr std::string_view key = "MAX_THREADS=";
    int most = 1;
    if (std::size_t const at = version.find(key); at != std::string::npos) {
      std::from_chars(version.data() + at + key.size(), version.data() + version.size(), most);
    }
    library.most_threads = std::max(1, most);
  } else if (void (*fill)(char*, int) = nullptr; try_bind(file, fill, "MKL_Get_Version_String")) {
    char buffer[200]{};
    fill(buffer, sizeof buffer - 1);
    version = buffer;
    version.erase(version.find_last_not_of(' ') + 1);
    library.is_suitable = try_bind(file, library.swap_own_threads, "MKL_Set_Num_Threads_Local");
  }
  if (!version.empty()) library.description += " (" + version + ")";
  return library;
}

BlasLibrary find_blas() {
  char const* const chosen = std::getenv("TRANSOM_BLAS");  // NOLINT(concurrency-mt-unsafe)
  if (chosen != nullptr && *chosen != '\0') {
    try {
      return chosen == std::string_view("none") ? BlasLibrary{} : open_blas(chosen);
    } catch (Error const& error) {
      fail(ErrorCode::device_unavailable, "TRANSOM_BLAS must name a CBLAS library or be 'none': {}",
           error.what());
    }
  }
  // OpenBLAS maps 128 MiB for each of its threads and each caller, and if it cannot, it tries for ever.
  auto const addresses = os::address_space_left();
  if (addresses && *addresses >> 28 <= std::thread::hardware_concurrency()) return {};
  // libblas.so.3 is often the reference implementation, which is far slower than Transom's own kernels.
  std::vector<std::string> names{"libopenblas.so.0", "libopenblasp.so.0", "libmkl_rt.so.3",
                                 "libmkl_rt.so.2",   "libmkl_rt.so",      "libblas.so.3"};
  for (std::filesystem::path const& loaded : os::loaded_libraries()) {
    if (loaded.filename().native().find("openblas") != std::string::npos) names.push_back(loaded);
  }
  for (std::string const& name : names) {
    try {
      if (BlasLibrary library = open_blas(name); library.is_suitable) return library;
    } catch (Error const&) {
      continue;
    }
  }
  return {};
}

// No function's static here: a `fork` in the middle of initialising one would leave its guard locked.
std::atomic<BlasLibrary const*> the_blas = nullptr;
std::atomic<bool> blas_abandoned = false;
std::mutex blas_mutex;
int blas_users = 0;
int threads_before = 0;  ///< The application's own setting.

/// A child that was forked during a matmul may have inherited one of the library's locks, held for ever.
[[maybe_unused]] int const guard_blas_in_child =
    pthread_atfork([] { blas_mutex.lock(); }, [] { blas_mutex.unlock(); },
                   [] {
                     if (blas_users > 0) blas_abandoned = true;
                     blas_mutex.unlock();
                   });

BlasLibrary const* loaded_blas() {
  if (blas_abandoned) return nullptr;
  if (the_blas == nullptr) {
    auto found = std::make_unique<BlasLibrary const>(find_blas());
    BlasLibrary const* none = nullptr;
    if (the_blas.compare_exchange_strong(none, found.get())) std::ignore = found.release();
  }
  BlasLibrary const* const library = the_blas;
  return library->description.empty() ? nullptr : library;
}

struct BlasLayout {
  int transposed;
  std::int64_t pitch;
};

BlasLayout layout_for_blas(MatrixBlock const& block, std::int64_t size) {
  constexpr int as_it_is = 111;
  constexpr int transposed = 112;
  if (block.column_stride == size && block.row_stride >= block.columns * size)
    return {as_it_is, block.row_stride / size};
  return {transposed, block.column_stride / size};
}

}  // namespace

std::optional<std::string> blas_description() {
  BlasLibrary const* const library = loaded_blas();
  if (library == nullptr) return std::nullopt;
  return library->description;
}

BlasCalls::BlasCalls() : library_(loaded_blas()) {
  if (library_ == nullptr) return;
  std::scoped_lock const lock(blas_mutex);
  if (blas_users++ > 0 || library_->set_threads == nullptr) return;
  threads_before = library_->get_threads();
  if (threads_before > 1) library_->set_threads(1);
}

BlasCalls::~BlasCalls() {
  if (library_ == nullptr) return;
  std::scoped_lock const lock(blas_mutex);
  // A count that the application has set in the meantime stands.
  if (--blas_users == 0 && threads_before > 1 && library_->get_threads() == 1)
    library_->set_threads(threads_before);
}

int BlasCalls::most_threads() const { return library_->most_threads; }

void BlasCalls::multiply(math::Type type, MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b,
                         bool add) const {
  using math::Type;
  constexpr int row_major = 101;
  std::int64_t const size = size_of(type);
  auto const call = [&](auto* gemm, auto alpha, auto beta) {
    BlasLayout const left = layout_for_blas(a, size);
    BlasLayout const right = layout_for_blas(b, size);
    gemm(row_major, left.transposed, right.transposed, out.rows, out.columns, a.columns, alpha, a.data,
         left.pitch, b.data, right.pitch, beta, out.data, out.row_stride / size);
  };
  // Two from the start are the complex one, and two from the middle zero.
  static constexpr float floats[] = {1, 0, 0};
  static constexpr double doubles[] = {1, 0, 0};
  int const beta = add ? 0 : 1;

  int const own_threads = library_->swap_own_threads != nullptr ? library_->swap_own_threads(1) : 0;
  if (type == Type::float32) call(library_->sgemm, floats[0], floats[beta]);
  if (type == Type::float64) call(library_->dgemm, doubles[0], doubles[beta]);
  if (type == Type::complex64) call(library_->cgemm, &floats[0], &floats[beta]);
  if (type == Type::complex128) call(library_->zgemm, &doubles[0], &doubles[beta]);
  if (library_->swap_own_threads != nullptr) library_->swap_own_threads(own_threads);
}

}  // namespace transom::cpu

// A stand-in for the OpenBLAS of NumPy 1.24 to 1.26, with its names. Only matmuls of doubles work.
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

char const* openblas_get_config64_() { return "OpenBLAS 0.3.23.dev USE64BITINT MAX_THREADS=64"; }
int openblas_get_parallel64_() { return 1; }
int openblas_get_num_threads64_() { return 1; }
void openblas_set_num_threads64_(int) {}
void cblas_sgemm64_() {}
void cblas_cgemm64_() {}
void cblas_zgemm64_() {}

void cblas_dgemm64_(int, int a_order, int b_order, std::int64_t m, std::int64_t n, std::int64_t k, double,
                    double const* a, std::int64_t a_pitch, double const* b, std::int64_t b_pitch, double beta,
                    double* out, std::int64_t out_pitch) {
  constexpr int transposed = 112;
  for (std::int64_t row = 0; row < m; ++row) {
    for (std::int64_t column = 0; column < n; ++column) {
      double sum = beta == 0 ? 0 : out[row * out_pitch + column];
      for (std::int64_t term = 0; term < k; ++term) {
        sum += a[a_order == transposed ? term * a_pitch + row : row * a_pitch + term] *
               b[b_order == transposed ? column * b_pitch + term : term * b_pitch + column];
      }
      out[row * out_pitch + column] = sum;
    }
  }
}
}
// NOLINTEND(readability-identifier-naming)

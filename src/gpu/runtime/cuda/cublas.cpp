#include "gpu/runtime/cuda/cuda.hpp"

#include <array>
#include <mutex>

#include "gpu/runtime/cuda/api.hpp"
#include "math/value.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::cuda {
namespace {

using math::Type;

int blas_type(Type type) {
  constexpr std::array types{blas_float16, blas_bfloat16,  blas_float32,
                             blas_float64, blas_complex64, blas_complex128};
  return types.at(static_cast<int>(type) - static_cast<int>(Type::float16));
}

/// Its handle is never destroyed: it lives as long as its context, whose end we are not told of.
class Cublas final : public Blas {
 public:
  explicit Cublas(CublasApi const& api) : api_(api) {
    check(api_.create(&handle_), "starting");
    // By default the partial sums of 16-bit floats may be rounded to 16 bits.
    check(api_.set_math_mode(handle_, blas_no_narrow_partials), "setting the precision");
  }

  [[nodiscard]] bool multiply(Gemm const& gemm, void* stream) const override {
    if (precision_.is_lowered(gemm.left.type)) return false;
    auto const& [sum_type, m, n, k, count, left, right, result, one, zero] = gemm;
    auto const operation = [](Gemm::Matrix const& matrix) {
      return matrix.transposed ? blas_transposed : blas_as_it_is;
    };
    int const sums = math::part_type(sum_type) == Type::float64 ? blas_sums_in_float64 : blas_sums_in_float32;
    std::scoped_lock const lock(mutex_);
    check(api_.set_stream(handle_, stream), "setting the stream");
    Result const status = api_.multiply(
        handle_, operation(left), operation(right), m, n, k, &one, left.data, blas_type(left.type),
        left.leading_dimension, left.batch_stride, right.data, blas_type(right.type), right.leading_dimension,
        right.batch_stride, &zero, result.data, blas_type(result.type), result.leading_dimension,
        result.batch_stride, count, sums, blas_any_algorithm);
    // An old GPU lacks some types.
    if (status == blas_not_supported || status == blas_wrong_gpu) return false;
    check(status, "multiplying");
    return true;
  }

 private:
  void check(Result result, char const* action) const {
    if (result == success) return;
    fail(result == blas_out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
         "cuBLAS: {} failed: {}; with TRANSOM_CUBLAS=none, Transom's own kernel serves", action,
         api_.error_string(result));
  }

  CublasApi api_;
  PrecisionWatch precision_{{{"NVIDIA_TF32_OVERRIDE", Type::float32},
                             {"CUBLAS_EMULATE_SINGLE_PRECISION", Type::float32},
                             {"CUBLAS_EMULATE_DOUBLE_PRECISION", Type::float64}}};
  Handle handle_ = nullptr;
  mutable std::mutex mutex_;
};

}  // namespace

std::unique_ptr<Blas> start_cublas(std::filesystem::path const& path) {
  CublasApi api;
  try {
    os::SharedLibrary const library(path);
    TRANSOM_CUBLAS_FUNCTIONS(TRANSOM_BIND_FUNCTION)
  } catch (Error const&) {
    return nullptr;
  }
  return std::make_unique<Cublas>(api);
}

}  // namespace transom::gpu::cuda

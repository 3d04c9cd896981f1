#include "gpu/runtime/cuda/cublas.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include "gpu/runtime/cuda/api.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"
#include "portable/scalar.hpp"

namespace transom::gpu::cuda {
namespace {

using portable::Type;

int blas_type(Type type) {
  constexpr std::array types{blas_float16, blas_bfloat16,  blas_float32,
                             blas_float64, blas_complex64, blas_complex128};
  return types.at(static_cast<int>(type) - static_cast<int>(Type::float16));
}

/// cuBLAS is column-major, so it is asked for the transposed product, and sees each row-major matrix as it
/// is.
struct BlasMatrix {
  int operation;
  Long leading_dimension;
  Long batch_stride;
};

BlasMatrix blas_matrix(expr::Matrices const& stack, Long columns, std::optional<std::size_t> batch_axis) {
  Long const size = size_of(stack.type);
  bool const row_major = stack.column_stride == size && stack.row_stride >= columns * size;
  return {row_major ? blas_as_it_is : blas_transposed,
          (row_major ? stack.row_stride : stack.column_stride) / size,
          batch_axis ? stack.batch_strides[*batch_axis] / size : 0};
}

/// Its handle is never destroyed: it lives as long as its context, whose end we are not told of.
class Cublas final : public Blas {
 public:
  explicit Cublas(CublasApi const& api) : api_(api) {
    check(api_.create(&handle_), "starting");
    // By default the partial sums of 16-bit floats may be rounded to 16 bits.
    check(api_.set_math_mode(handle_, blas_no_narrow_partials), "setting the precision");
  }

  void multiply(expr::Product const& product, void* stream) const override {
    auto const& [batch, m, n, k, out, a, b] = product;
    std::optional<std::size_t> axis;
    if (product.batch_size() > 1) axis = std::ranges::max_element(batch) - batch.begin();
    BlasMatrix const left = blas_matrix(b, n, axis);
    BlasMatrix const right = blas_matrix(a, k, axis);
    BlasMatrix const result = blas_matrix(out, n, axis);
    bool const wide = portable::part_type(out.type) == Type::float64;
    alignas(16) portable::Value const one = wide ? portable::pack(1.0) : portable::pack(1.0F);
    alignas(16) portable::Value const zero{};

    std::scoped_lock const lock(mutex_);
    check(api_.set_stream(handle_, stream), "setting the stream");
    check(api_.multiply(handle_, left.operation, right.operation, n, m, k, &one, b.data, blas_type(b.type),
                        left.leading_dimension, left.batch_stride, a.data, blas_type(a.type),
                        right.leading_dimension, right.batch_stride, &zero, out.data, blas_type(out.type),
                        result.leading_dimension, result.batch_stride, product.batch_size(),
                        wide ? blas_sums_in_float64 : blas_sums_in_float32, blas_any_algorithm),
          "multiplying");
  }

 private:
  void check(Result result, char const* action) const {
    if (result == success) return;
    fail(result == blas_out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
         "cuBLAS: {} failed: {}; with TRANSOM_CUBLAS=none, Transom's own kernel serves", action,
         api_.error_string(result));
  }

  CublasApi api_;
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

#include "gpu/runtime/hip/hip.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/runtime/relaxed_capture.hpp"
#include "math/value.hpp"
#include "os/fail.hpp"
#include "os/shared_library.hpp"

namespace transom::gpu::hip {
namespace {

using math::Type;

int rocblas_type(Type type) {
  constexpr std::array types{blas_float16, blas_bfloat16,  blas_float32,
                             blas_float64, blas_complex64, blas_complex128};
  return types.at(static_cast<int>(type) - static_cast<int>(Type::float16));
}

bool fits_in_32_bits(Gemm const& gemm) {
  return std::max({gemm.m, gemm.n, gemm.k, gemm.count, gemm.left.leading_dimension,
                   gemm.right.leading_dimension, gemm.result.leading_dimension}) <= INT32_MAX;
}

/// A handle has one workspace, so its matmuls must not run at the same time. Each stream therefore has its
/// own, up to a number. None is destroyed: they live until the device is reset, which we are not told of.
class Rocblas final : public Blas {
 public:
  Rocblas(RocblasApi const& api, Driver const& driver, RuntimeApi const& runtime, std::string const& target)
      : api_(api), driver_(driver), runtime_(runtime), flushes_halves_(target == "gfx90a") {
    add_handle();
  }

  [[nodiscard]] bool multiply(Gemm const& gemm, void* stream) const override {
    Type const type = gemm.left.type;
    if (!fits_in_32_bits(gemm) || precision_.is_lowered(type) || (flushes_halves_ && math::is_half(type)))
      return false;
    bool const capturing = driver_.is_capturing(stream);
    std::scoped_lock const lock(mutex_);
    StreamHandle* const own = handle_for(stream, capturing);
    if (own == nullptr) return false;
    own->stream = stream;
    own->last_use = ++uses_;
    own->is_in_graph |= capturing;

    // Even for the same stream: one name can stand for a stream of each thread.
    if (!capturing) driver_.wait_in_stream(own->finished, stream);
    Result const status = queue(own->handle, gemm, stream);
    if (!capturing) driver_.record(own->finished, stream);
    if (status == blas_not_supported) return false;
    check(status, "multiplying");
    return true;
  }

 private:
  static constexpr std::size_t most_handles = 8;

  struct StreamHandle {
    Handle handle = nullptr;
    void* finished = nullptr;  ///< An event after its latest matmul.
    std::optional<void*> stream;
    std::uint64_t last_use = 0;
    bool is_in_graph = false;  ///< A replay can use it at any time, so it never passes to another stream.
  };

  StreamHandle& add_handle() const {
    RelaxedCapture const relaxed(runtime_);
    StreamHandle added;
    check(api_.create(&added.handle), "starting");
    // With atomics a result could differ from run to run.
    check(api_.set_atomics_mode(added.handle, blas_no_atomics), "turning atomics off");
    added.finished = driver_.create_event(Timing::off);
    return handles_.emplace_back(added);
  }

  /// The stream's own; else a new one; else the one that was used longest ago. A capture can neither make one
  /// nor wait for one, so it may get null.
  StreamHandle* handle_for(void* stream, bool capturing) const {
    StreamHandle* oldest = nullptr;
    for (StreamHandle& other : handles_) {
      if (!other.stream || other.stream == stream) return &other;
      if (!other.is_in_graph && (oldest == nullptr || other.last_use < oldest->last_use)) oldest = &other;
    }
    if (capturing) return oldest != nullptr && driver_.has_happened(oldest->finished) ? oldest : nullptr;
    return handles_.size() < most_handles ? &add_handle() : oldest;
  }

  Result queue(Handle handle, Gemm const& gemm, void* stream) const {
    auto const& [sum_type, m, n, k, count, left, right, result, one, zero] = gemm;
    auto const operation = [](Gemm::Matrix const& matrix) {
      return matrix.transposed ? blas_transposed : blas_as_it_is;
    };
    check(api_.set_stream(handle, stream), "setting the stream");
    // It takes the old result and the new one apart.
    Result const status =
        api_.multiply(handle, operation(left), operation(right), m, n, k, &one, left.data,
                      rocblas_type(left.type), left.leading_dimension, left.batch_stride, right.data,
                      rocblas_type(right.type), right.leading_dimension, right.batch_stride, &zero,
                      result.data, rocblas_type(result.type), result.leading_dimension, result.batch_stride,
                      result.data, rocblas_type(result.type), result.leading_dimension, result.batch_stride,
                      count, rocblas_type(sum_type), blas_any_algorithm, 0, 0);
    // rocBLAS looks at a handle's old stream when it is given a new one, and by then that may be destroyed.
    api_.set_stream(handle, nullptr);
    return status;
  }

  void check(Result result, char const* action) const {
    if (result == success) return;
    fail(result == blas_out_of_memory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
         "rocBLAS: {} failed: {}; with TRANSOM_ROCBLAS=none, Transom's own kernel serves", action,
         api_.error_string(result));
  }

  RocblasApi api_;
  Driver const& driver_;
  RuntimeApi const& runtime_;
  bool flushes_halves_;  ///< Whether the matrix cores take 16-bit subnormals for zeros.
  PrecisionWatch precision_{{{"HIPBLASLT_EMULATE_SINGLE_PRECISION", Type::float32},
                             {"HIPBLASLT_EMULATE_DOUBLE_PRECISION", Type::float64}}};
  mutable std::mutex mutex_;
  mutable std::vector<StreamHandle> handles_;
  mutable std::uint64_t uses_ = 0;
};

}  // namespace

std::unique_ptr<Blas> start_rocblas(std::filesystem::path const& path, Driver const& driver,
                                    RuntimeApi const& runtime, std::string const& target) {
  RocblasApi api;
  try {
    os::SharedLibrary const library(path);
    TRANSOM_ROCBLAS_FUNCTIONS(TRANSOM_BIND_FUNCTION)
  } catch (Error const&) {
    return nullptr;
  }
  return std::make_unique<Rocblas>(api, driver, runtime, target);
}

}  // namespace transom::gpu::hip

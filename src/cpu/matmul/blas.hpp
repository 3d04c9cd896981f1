// The machine's BLAS, loaded by the first matmul that wants it. Transom's own threads call it, each on a
// tile of its own, so that their limit and their handling of `fork` hold for it too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cpu/matmul/block.hpp"
#include "math/value.hpp"

namespace transom::cpu {

/// Such as "libopenblas.so.0 (OpenBLAS 0.3.21 ...)", or nothing if matmuls do without a BLAS. It loads the
/// library, and throws `device_unavailable` if $TRANSOM_BLAS names one that cannot be used.
std::optional<std::string> blas_description();

struct BlasLibrary;

/// While one exists, the library starts no threads of its own.
class BlasCalls {
 public:
  /// Throws as `blas_description` does.
  BlasCalls();
  ~BlasCalls();
  BlasCalls(BlasCalls const&) = delete;
  BlasCalls& operator=(BlasCalls const&) = delete;

  [[nodiscard]] bool available() const { return library_ != nullptr; }

  /// How many threads may call it at once.
  [[nodiscard]] int most_threads() const;

  /// A `BlockMatmul` for float32, float64 or a complex type. The rows of `out` are contiguous, and the rows
  /// or the columns of each input. Extents, and strides in elements, are below 2^31.
  void multiply(math::Type type, MatrixBlock const& out, MatrixBlock const& a, MatrixBlock const& b,
                bool add) const;

 private:
  BlasLibrary const* library_;
};

}  // namespace transom::cpu

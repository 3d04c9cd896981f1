// Brings a block into the type and layout that a kernel wants, and its sums back into the output's.
#pragma once

#include <cstdint>

#include "cpu/map/loops.hpp"
#include "cpu/matmul/block.hpp"

namespace transom::cpu {

/// Whether the bits of `from` can be taken for a `to`: integers wrap, so their signs do not matter.
bool same_bits(Type from, Type to);

/// Casts between blocks of one shape and any strides. It allocates nothing.
class Converter {
 public:
  Converter() = default;
  Converter(Type from, Type to);

  /// Sets `to`, or adds to it.
  void operator()(MatrixBlock to, MatrixBlock from, bool add = false) const;

 private:
  void convert_run(std::byte* to, std::byte const* from, std::int64_t count, bool add) const;
  /// Takes a few hundred elements through dense buffers.
  void convert_piece(MatrixBlock const& to, MatrixBlock const& from, bool add) const;

  std::int64_t from_size_ = 0;
  std::int64_t to_size_ = 0;
  Loop cast_;
  Loop add_;
};

/// Turns each complex element into the real square ((real, imag), (-imag, real)). A row of complex numbers,
/// read as reals, times those squares is the complex product, read as reals.
void expand_complex(MatrixBlock const& to, MatrixBlock const& from, Type type);

}  // namespace transom::cpu

#include "learn/emulator/backend.hpp"

#include <array>
#include <mutex>

#include "learn/emulator/platform.hpp"

#include "expr/ir/interpreter.hpp"
#include "gpu/matmul/by_limbs.cuh"
#include "gpu/matmul/by_residues.cuh"
#include "gpu/matmul/cost.hpp"
#include "gpu/matmul/direct_matmul.cuh"
#include "gpu/matmul/tiled_matmul.cuh"

namespace transom::emulator {
namespace {

using namespace kernels;

// What is compiled in for a GPU. One matmul runs at a time.
std::mutex matmul_mutex;
MatmulTypes current_types;
MatmulTile current_matmul_tile;
Split current_split;
TensorShape current_shape;
Join current_join;

/// A trace has no values to choose by, and shows what each kernel does if it is chosen.
template <class Arguments>
Arguments chosen_if_traced(Arguments arguments, gpu::Scheme scheme) {
  if (recorder != nullptr)
    arguments.choice.most_pairs =
        scheme == gpu::Scheme::limbs ? Choice::always_limbs : Choice::always_residues;
  return arguments;
}

struct InterpretedArithmetic {
  static Value from_a(Value word) { return expr::convert(current_types.a, current_types.sum, word); }
  static Value from_b(Value word) { return expr::convert(current_types.b, current_types.sum, word); }
  static Value finish(Value sum) { return expr::convert(current_types.sum, current_types.out, sum); }

  static Value multiply_add(Value a, Value b, Value sum) {
    use_loaded_values();
    if (recorder != nullptr) return sum;
    Value const term = expr::find_operation(Op::multiply, current_types.sum)(a, b, {});
    return expr::find_operation(Op::add, current_types.sum)(term, sum, {});
  }
};

/// Of one row of each of two blocks, wrapping as the hardware does.
unsigned block_dot(std::array<char const*, 2> blocks, std::array<Int64, 2> rows,
                   std::array<bool, 2> is_signed) {
  unsigned sum = 0;
  for (unsigned term = 0; term < plane_side; ++term) {
    auto const limb = [&](int side) {
      auto const bits =
          static_cast<unsigned char>(blocks[side][swizzled(rows[side] % plane_side, term / 16) + term % 16]);
      return is_signed[side] && bits >= 128 ? bits - 256 : bits;
    };
    sum += limb(0) * limb(1);
  }
  return sum;
}

/// What one lane of a tensor core's warp does for a patch.
template <class Scheme>
void run_lane(TensorArguments const& arguments, Item const& item, Int64 top, Int64 left, unsigned lane) {
  if (!Scheme::is_chosen(arguments.choice)) return;
  // A trace has no values, and takes them to be of full range.
  bool const traced = recorder != nullptr;
  auto const limbs = [&](LimbType type, Planes const& planes) {
    return traced ? Limbs{type.bytes, type.is_signed != 0} : limbs_of(type, planes.summary);
  };
  Limbs const a_limbs = limbs(current_shape.a, arguments.a);
  Limbs const b_limbs = limbs(current_shape.b, arguments.b);
  char const* const a = blocks_at(arguments.a, arguments.batch, item, top / plane_side, arguments.m);
  char const* const b = blocks_at(arguments.b, arguments.batch, item, left / plane_side, arguments.n);
  std::array<unsigned, 16> sums{};
  bool adds = arguments.adds != 0;
  auto const multiply = [&](int i, int j, unsigned first, unsigned blocks) {
    for (unsigned at = 0; at < sums.size(); ++at) {
      std::array const rows{top + lane / 4 + at / 2 % 2 * 8, left + at / 4 * 8 + lane % 4 * 2 + at % 2};
      if (traced || rows[0] >= arguments.m || rows[1] >= arguments.n) continue;
      for (Int64 block = first; block < first + blocks; ++block) {
        sums[at] += block_dot({a + i * arguments.a.plane_stride + block * plane_block_bytes,
                               b + j * arguments.b.plane_stride + block * plane_block_bytes},
                              rows, {a_limbs.is_signed(i), b_limbs.is_signed(j)});
      }
    }
  };
  Scheme::template for_each_product<current_shape>(
      arguments, item, a_limbs, b_limbs, multiply,
      [&] {
        for (unsigned& sum : sums) sum <<= 8;
      },
      [&](int diagonal) {
        next_pass();
        Scheme::template epilogue<current_shape, 4>(arguments, item, {top, left, lane, sums.data()}, diagonal,
                                                    adds);
        adds = true;
        sums = {};
      });
}

}  // namespace

void run(gpu::PortableLaunch const& work, std::uint64_t seed) {
  std::scoped_lock const lock(matmul_mutex);
  current_types = work.types;
  current_matmul_tile = work.tile.value_or(MatmulTile{});
  auto const shared_size = static_cast<unsigned>(shared_bytes(current_matmul_tile, size_of(work.types.sum)));
  launch({work.blocks, matmul_threads, shared_size}, seed, [&](char* shared) {
    if (!work.tile) return direct_matmul<current_types, InterpretedArithmetic>(work.arguments);
    tiled_matmul<current_types, current_matmul_tile, InterpretedArithmetic>(work.arguments, shared);
  });
}

void run(gpu::SplitLaunch const& work, std::uint64_t seed) {
  std::scoped_lock const lock(matmul_mutex);
  current_split = work.split;
  SplitArguments const arguments = chosen_if_traced(work.arguments, work.scheme);
  auto* const kernel = work.scheme == gpu::Scheme::limbs ? split_planes<current_split, ByLimbs>
                                                         : split_planes<current_split, ByResidues>;
  launch({arguments.blocks, matmul_threads, 0}, seed, [&](char* /*shared*/) { kernel(arguments); });
}

void run(gpu::JoinLaunch const& work, std::uint64_t seed) {
  std::scoped_lock const lock(matmul_mutex);
  current_join = work.join;
  JoinArguments const arguments = chosen_if_traced(work.arguments, gpu::Scheme::residues);
  launch({arguments.blocks, matmul_threads, 0}, seed,
         [&](char* /*shared*/) { join_residues<current_join>(arguments); });
}

void run(gpu::TensorLaunch const& work, std::uint64_t seed) {
  std::scoped_lock const lock(matmul_mutex);
  current_shape = work.shape;
  TensorArguments const arguments = chosen_if_traced(work.arguments, work.scheme);
  auto* const lane = work.scheme == gpu::Scheme::limbs ? run_lane<ByLimbs> : run_lane<ByResidues>;
  gpu::BlockSides const sides = gpu::sides_of({.method = work.method, .cluster = work.shape.cluster});
  launch({arguments.items, 32, 0}, seed, [&](char* /*shared*/) {
    Item const item = item_at(arguments, block_index(), 2);
    Int64 const bottom = lesser<Int64>((item.row_tile + 1) * sides.rows, arguments.m);
    Int64 const right = lesser<Int64>((item.column_tile + 1) * sides.columns, arguments.n);
    for (Int64 top = item.row_tile * sides.rows; top < bottom; top += patch_rows) {
      for (Int64 left = item.column_tile * sides.columns; left < right; left += patch_columns) {
        lane(arguments, item, top, left, thread_index(32));
      }
    }
  });
}

}  // namespace transom::emulator

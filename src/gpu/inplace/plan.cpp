#include "gpu/inplace/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

namespace transom::gpu {
namespace {

using kernels::SquareTile;
using math::divide_up;
using math::FastDivmod;
using math::Uint64;

/// The widest access, up to 16 bytes, that all these are multiples of.
template <class... Bytes>
int common_word(Bytes... bytes) {
  return 1 << std::countr_zero((Uint64{16} | ... | static_cast<Uint64>(bytes)));
}

static_assert(std::ranges::all_of(square_tiles, [](SquareTile tile) {
  return tile.is_valid() && tile.shared_bytes() <= 48 << 10;
}));

std::optional<SquareTile> square_tile_for(Squares const& squares) {
  int const word = common_word(reinterpret_cast<std::uintptr_t>(squares.data), squares.row_stride,
                               squares.count == 1 ? 0 : squares.stack_stride);
  if (!squares.has_dense_rows() || word % squares.element_bytes != 0) return std::nullopt;
  SquareTile const tile = square_tiles[std::countr_zero(static_cast<Uint64>(squares.element_bytes))];
  // Tiles that are mostly outside the matrix keep too few bytes in flight.
  if (3 * squares.side < 2 * math::round_up<std::int64_t>(squares.side, tile.side)) return std::nullopt;
  return tile;
}

SquareTileSwap plan_tile_swaps(Squares const& squares, SquareTile tile) {
  auto const tiles = static_cast<unsigned>(divide_up<std::int64_t>(squares.side, tile.side));
  unsigned const distances = tiles / 2 + 1;
  auto* const data = reinterpret_cast<char*>(squares.data);
  return {tile,
          {.data = data,
           .end = data + (squares.count - 1) * squares.stack_stride +
                  (squares.side - 1) * squares.row_stride + squares.side * squares.element_bytes,
           .row_stride = static_cast<Uint64>(squares.row_stride),
           .stack_stride = static_cast<Uint64>(squares.stack_stride),
           .side = static_cast<unsigned>(squares.side),
           .distances = FastDivmod::by(distances),
           .tiles = FastDivmod::by(tiles)},
          static_cast<unsigned>(squares.count * tiles * distances),
          static_cast<unsigned>(tile.threads)};
}

void plan_swaps(Squares const& squares, std::int64_t limit, std::vector<SquaresLaunch>& launches) {
  kernels::SwapWords const words{
      .wide = common_word(squares.row_stride - squares.column_stride),
      .narrow = common_word(reinterpret_cast<std::uintptr_t>(squares.data), squares.element_bytes,
                            squares.row_stride, squares.column_stride,
                            squares.count == 1 ? 0 : squares.stack_stride)};
  std::int64_t const words_each = squares.element_bytes / words.wide + std::int64_t{2} * words.ragged();
  std::int64_t const in_row = words_each * (squares.side / 2) * squares.count;
  bool const is_too_large = in_row >= limit || squares.element_bytes >= std::int64_t{FastDivmod::limit};
  if (is_too_large && (squares.count > 1 || squares.element_bytes >= std::int64_t{2} * words.wide)) {
    Squares first = squares;
    Squares second = squares;
    if (squares.count > 1) {
      second.count -= first.count /= 2;
      second.data += first.count * squares.stack_stride;
    } else {
      second.element_bytes -= first.element_bytes = squares.element_bytes / words.wide / 2 * words.wide;
      second.data += first.element_bytes;
    }
    plan_swaps(first, limit, launches);
    return plan_swaps(second, limit, launches);
  }
  std::int64_t const rows = std::max<std::int64_t>(1, (limit - 1) / in_row);
  for (std::int64_t row = 0; row < squares.side; row += rows) {
    auto const swaps = static_cast<unsigned>(in_row * std::min(rows, squares.side - row));
    launches.emplace_back(
        ElementSwap{words,
                    {.data = reinterpret_cast<char*>(squares.data),
                     .row_stride = static_cast<Uint64>(squares.row_stride),
                     .column_stride = static_cast<Uint64>(squares.column_stride),
                     .stack_stride = static_cast<Uint64>(squares.stack_stride),
                     .element_bytes = static_cast<unsigned>(squares.element_bytes),
                     .side = static_cast<unsigned>(squares.side),
                     .first_row = static_cast<unsigned>(row),
                     .swaps = swaps,
                     .words = FastDivmod::by(words_each),
                     .distances = FastDivmod::by(squares.side / 2),
                     .count = FastDivmod::by(squares.count)},
                    divide_up<unsigned>(swaps, kernels::swap_threads * kernels::swaps_per_thread),
                    kernels::swap_threads});
  }
}

}  // namespace

bool transposes_well(Squares const& squares) {
  constexpr std::int64_t long_element_bytes = 64;
  return square_tile_for(squares) || (squares.element_bytes >= long_element_bytes &&
                                      common_word(squares.row_stride - squares.column_stride) >= 4);
}

std::vector<SquaresLaunch> plan_squares(Squares const& squares, std::int64_t swap_limit) {
  if (std::optional<SquareTile> const tile = square_tile_for(squares))
    return {plan_tile_swaps(squares, *tile)};
  std::vector<SquaresLaunch> launches;
  plan_swaps(squares, swap_limit, launches);
  return launches;
}

std::string kernel_source(SquareTile const& tile) {
  int const resident_blocks = tile.threads > 256 ? 3 : 4;
  return fmt::format(R"(#include "gpu/inplace/square_tiles.cuh"
using namespace transom::kernels;

TRANSOM_KERNEL(transom_square_tiles_b{4}, {2}, {3}, SquareTileArguments) {{
  constexpr SquareTile tile{{.element_bytes = {0}, .side = {1}, .threads = {2}}};
  TRANSOM_SHARED(shared, tile.shared_bytes());
  square_tiles(tile, arguments, shared);
}}
)",
                     tile.element_bytes, tile.side, tile.threads, resident_blocks, 8 * tile.element_bytes);
}

std::string kernel_source(kernels::SwapWords const& words) {
  return fmt::format(R"(#include "gpu/inplace/swap_elements.cuh"
using namespace transom::kernels;

TRANSOM_KERNEL(transom_swap_elements, swap_threads, 3, SwapArguments) {{
  constexpr SwapWords words{{.wide = {}, .narrow = {}}};
  swap_elements(words, arguments);
}}
)",
                     words.wide, words.narrow);
}

KernelCall kernel_call(SquareTileSwap const& work, arch::GpuLimits const& /*gpu*/) {
  return call_of("square_tiles", kernel_source(work.constants), {work.blocks, work.threads},
                 {work.arguments, {&work.arguments.data, &work.arguments.end}});
}

KernelCall kernel_call(ElementSwap const& work, arch::GpuLimits const& /*gpu*/) {
  return call_of("swap_elements", kernel_source(work.constants), {work.blocks, work.threads},
                 {work.arguments, {&work.arguments.data}});
}

}  // namespace transom::gpu

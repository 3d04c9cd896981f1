// The table of ladders. It includes the kernels, and so also compiles them for the emulator.
#include <array>

#include "learn/ladders/ladder.hpp"

#include "learn/ladders/emulated_dialect.hpp"

#include "learn/ladders/kernels/add.cuh"
#include "learn/ladders/kernels/fused.cuh"
#include "learn/ladders/kernels/matmul.cuh"
#include "learn/ladders/kernels/number.cuh"
#include "learn/ladders/kernels/sum.cuh"
#include "learn/ladders/kernels/transpose.cuh"

namespace transom::ladders {
namespace {

/// The first two members of a `RungKernel`: a call as text, for a GPU's compiler, and as code.
#define TRANSOM_CALL(task, ...)                                                  \
  #__VA_ARGS__, [](Type wanted, Arrays const& arrays) {                          \
    with_type<Task::task>(wanted, [&]<Type type>() {                             \
      using T = Number<type>;                                                    \
      Global<T> const out{static_cast<T*>(arrays.out)};                          \
      Global<T const> const a{static_cast<T const*>(arrays.a)};                  \
      [[maybe_unused]] Global<T const> const b{static_cast<T const*>(arrays.b)}; \
      [[maybe_unused]] auto const [m, n, k] = arrays.sizes;                      \
      __VA_ARGS__;                                                               \
    });                                                                          \
  }

Rung kernel_rung(std::string_view name, std::string_view idea, RungKernel kernel) {
  return {name, Rung::Kind::kernel, idea, kernel};
}

/// Adds the rungs that every ladder has.
std::vector<Rung> with_usual_rungs(std::vector<Rung> rungs) {
  rungs.insert(rungs.begin(), {{"cpu-naive", Rung::Kind::plain_loop, "the plain loop, on one thread"},
                               {"transom-cpu", Rung::Kind::transom_cpu, "Transom on the CPU's threads"}});
  rungs.push_back({"transom", Rung::Kind::transom, "Transom's own kernels"});
  return rungs;
}

Ladder transpose_ladder() {
  std::vector<Rung> rungs = with_usual_rungs({
      kernel_rung(
          "one-per-thread", "a thread for each element",
          {TRANSOM_CALL(transpose, one_per_thread_kernel<T>(out, a, m, n)), Cover::elements, {32, 8}}),
      kernel_rung(
          "naive", "a block moves a tile, with strided writes",
          {TRANSOM_CALL(transpose, naive_transpose_kernel<T>(out, a, m, n)), Cover::tile_rows, {64, 16}, 64}),
      kernel_rung("shared", "the tile turns in shared memory",
                  {TRANSOM_CALL(transpose, shared_transpose_kernel<T, 0>(out, a, m, n)),
                   Cover::tile_rows,
                   {64, 16},
                   64}),
      kernel_rung("padded", "padding removes the bank conflicts",
                  {TRANSOM_CALL(transpose, shared_transpose_kernel<T, 1>(out, a, m, n)),
                   Cover::tile_rows,
                   {64, 16},
                   64}),
      kernel_rung("unrolled", "independent loads come first",
                  {TRANSOM_CALL(transpose, unrolled_transpose_kernel<T, 8>(out, a, m, n)),
                   Cover::tiles,
                   {64, 8},
                   64}),
  });
  rungs.push_back({"memcpy", Rung::Kind::memcpy, "a plain copy, as the ceiling"});
  std::vector<Sizes> const sizes{{512, 512}, {1024, 1024}, {2048, 2048}, {4096, 4096}, {8192, 8192}};
  return {"transpose", Task::transpose, Expression("A.T"), float32, sizes, sizes, rungs};
}

Ladder fused_ladder() {
  return {
      "fused",
      Task::fused,
      Expression("(A + B.T) * (B.T - A)"),
      int64,
      {{8192, 8192}},
      {{2048, 2048}},
      with_usual_rungs({
          kernel_rung(
              "per-row-column", "a thread for a row of A and a column of B",
              {TRANSOM_CALL(fused, per_row_column_kernel<T>(out, a, b, m, n)), Cover::flat_rows, {1024}}),
          kernel_rung("per-column-row", "a thread for a column of A and a row of B",
                      {TRANSOM_CALL(fused, per_column_row_kernel<T>(out, a, b, m, n)),
                       Cover::flat_columns,
                       {32, 32}}),
          kernel_rung(
              "per-element", "a thread for each element",
              {TRANSOM_CALL(fused, per_element_kernel<T>(out, a, b, m, n)), Cover::flat_elements, {64, 16}}),
      })};
}

Ladder matmul_ladder() {
  return {
      "matmul",
      Task::matmul,
      Expression("A @ B"),
      int32,
      {{1024, 1024, 1024}},
      {{256, 256, 256}},
      with_usual_rungs({
          kernel_rung(
              "naive", "a thread for each result",
              {TRANSOM_CALL(matmul, naive_matmul_kernel<T>(out, a, b, m, n, k)), Cover::elements, {16, 16}}),
          kernel_rung(
              "tiled-8", "tiles of 8 x 8 in shared memory",
              {TRANSOM_CALL(matmul, tiled_matmul_kernel<T, 8>(out, a, b, m, n, k)), Cover::tiles, {8, 8}, 8}),
          kernel_rung("tiled-16", "tiles of 16 x 16 in shared memory",
                      {TRANSOM_CALL(matmul, tiled_matmul_kernel<T, 16>(out, a, b, m, n, k)),
                       Cover::tiles,
                       {16, 16},
                       16}),
          kernel_rung("tiled-32", "tiles of 32 x 32 in shared memory",
                      {TRANSOM_CALL(matmul, tiled_matmul_kernel<T, 32>(out, a, b, m, n, k)),
                       Cover::tiles,
                       {32, 32},
                       32}),
          kernel_rung("register-tiled", "a thread keeps 4 x 4 sums in registers",
                      {TRANSOM_CALL(matmul, register_tiled_matmul_kernel<T>(out, a, b, m, n, k)),
                       Cover::tiles,
                       {16, 16},
                       64}),
      })};
}

Ladder add_ladder() {
  return {
      "add",
      Task::add,
      Expression("A + B"),
      float32,
      {{1, 1 << 26}},
      {{1, 1 << 22}},
      with_usual_rungs({
          kernel_rung("strided", "lanes far apart, so nothing is coalesced",
                      {TRANSOM_CALL(add, strided_add_kernel<T>(out, a, b, n)), Cover::strides, {256}, 1}),
          kernel_rung("divergent", "odd and even lanes branch apart",
                      {TRANSOM_CALL(add, divergent_add_kernel<T>(out, a, b, n)), Cover::strides, {256}, 1}),
          kernel_rung("rolled", "few warps, each with one element in flight",
                      {TRANSOM_CALL(add, rolled_add_kernel<T>(out, a, b, n)), Cover::strides, {256}, 1}),
          kernel_rung(
              "unrolled", "the same warps, with many loads in flight",
              {TRANSOM_CALL(add, unrolled_add_kernel<T, 16>(out, a, b, n)), Cover::strides, {256}, 1}),
      })};
}

Ladder sum_ladder() {
  return {"sum",
          Task::sum,
          Expression("sum(A)"),
          int64,
          {{1, 1 << 25}},
          {{1, 1 << 22}},
          with_usual_rungs({
              kernel_rung("atomic", "one global atomic for each element",
                          {TRANSOM_CALL(sum, atomic_sum_kernel<T>(out, a, n)), Cover::flat_columns, {256}}),
              kernel_rung("block", "registers, then shared memory, then one atomic for each block",
                          {TRANSOM_CALL(sum, block_sum_kernel<T, 256>(out, a, n)), Cover::strides, {256}, 4}),
              kernel_rung(
                  "unrolled", "the same, with many loads in flight",
                  {TRANSOM_CALL(sum, unrolled_sum_kernel<T, 256, 8>(out, a, n)), Cover::strides, {256}, 4}),
          })};
}

#undef TRANSOM_CALL

}  // namespace

std::span<Ladder const> ladders() {
  static std::array const all{transpose_ladder(), fused_ladder(), matmul_ladder(), add_ladder(),
                              sum_ladder()};
  return all;
}

int tile_side_of(RungKernel const& kernel, Task task, DType dtype) {
  return task == Task::transpose && dtype.size() > 8 ? tile_side<Number<Type::complex128>> : kernel.span;
}

}  // namespace transom::ladders

// `transom transpose` on a table whose cells stay text.
#pragma once

#include "arrays/input.hpp"
#include "io/table/transpose/references.hpp"

namespace transom::cli {

/// Puts an array in C order, on the job's device.
using Permute = std::function<device::Buffer(ConstView const& source, Dims& shape)>;

/// Whole in memory, as a matrix of references. That serves a GPU, `--kernel`, `--verify` and any `--axes`.
void permute_table(Job& job, tables::Table table, Permute const& permute);

/// Within the job's memory, on the CPU.
void stream_table(Job& job, Input& input, tables::Options const& options);

}  // namespace transom::cli

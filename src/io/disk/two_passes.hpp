// A permutation of a dense array in which every read is sequential and every write is long, however little of
// the array fits in memory. It needs no temporary file.
//
// The first pass reads the input a slab at a time, and deals each slab's pieces out to the slabs of the
// output that they belong in. The second reads each of those, puts its pieces in order, and writes it back.
#pragma once

#include "core/loop_nest.hpp"
#include "io/disk/budget.hpp"
#include "io/disk/places.hpp"

namespace transom::disk {

/// Whether it is such a copy, and its pieces would be much longer than the runs of one pass through `boxes`.
bool prefers_two_passes(LoopNest const& nest, Grid const& boxes, std::int64_t memory);

void copy_in_two_passes(LoopNest const& nest, StoredArray const& out, StoredArray const& in,
                        Budget const& budget);

}  // namespace transom::disk

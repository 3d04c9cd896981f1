/* The C ABI of transom::mpi, which <transom/mpi.hpp> describes. Every rank of the communicator makes each
 * call that takes a plan, and all get the same status and the same `transom_last_error`. */
#ifndef TRANSOM_MPI_H
#define TRANSOM_MPI_H

#include <mpi.h>

#include "transom/transom.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct transom_mpi_block {
  int64_t begin[TRANSOM_MAX_RANK];
  int64_t shape[TRANSOM_MAX_RANK];
} transom_mpi_block;

/* Start from TRANSOM_MPI_PLAN_OPTIONS_INIT. New fields are added at the end, and zero is always their
 * default. */
typedef struct transom_mpi_plan_options {
  size_t size;   /* sizeof(transom_mpi_plan_options). */
  size_t memory; /* The most scratch that a rank takes, in bytes. It is the same on every rank. */
} transom_mpi_plan_options;

#define TRANSOM_MPI_PLAN_OPTIONS_INIT {sizeof(transom_mpi_plan_options), 0}

typedef struct transom_mpi_plan transom_mpi_plan;

/* What `rank` holds when axis `i` of the `axis_count` is cut into `grid[i]` nearly equal parts. */
TRANSOM_API transom_status transom_mpi_make_block(transom_mpi_block* result, size_t axis_count,
                                                  int64_t const* shape, int64_t const* grid, int rank);

/* Null `axes` reverse them, and `options` may be null. On a failure `*result` is null. */
TRANSOM_API transom_status transom_mpi_plan_create(transom_mpi_plan** result, MPI_Comm communicator,
                                                   size_t axis_count, int64_t const* shape,
                                                   int64_t const* axes, transom_mpi_block const* in,
                                                   transom_mpi_block const* out,
                                                   transom_mpi_plan_options const* options);

/* Returns when `out` is complete. `options` may be null. */
TRANSOM_API transom_status transom_mpi_execute(transom_mpi_plan* plan, transom_view const* out,
                                               transom_view const* in, transom_options const* options);

/* Takes null too. */
TRANSOM_API void transom_mpi_plan_destroy(transom_mpi_plan* plan);

#ifdef __cplusplus
}
#endif

#endif

/* The C ABI: the C++ API as plain structs and status codes. It compiles as C99 and as C++. */
#ifndef TRANSOM_TRANSOM_H
#define TRANSOM_TRANSOM_H

#include <stddef.h>
#include <stdint.h>

#include "transom/export.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TRANSOM_MAX_RANK 64

/* Later versions may add codes. Anything but TRANSOM_OK is a failure. */
typedef enum transom_status {
  TRANSOM_OK = 0,
  TRANSOM_INVALID_ARGUMENT = 1,   /* Nothing was written. */
  TRANSOM_DEVICE_UNAVAILABLE = 2, /* The device, its driver or its compiler is absent or cannot be used. */
  TRANSOM_OUT_OF_MEMORY = 3,
  TRANSOM_DEVICE_FAILURE = 4, /* The driver, the kernel compiler or MPI reported a failure. */
  TRANSOM_IO_FAILURE = 5,
  TRANSOM_UNEXPECTED_FAILURE = 6
} transom_status;

/* The message of this thread's latest failure, or "" before the first. It lasts until the next. */
TRANSOM_API char const* transom_last_error(void);

/* The version of the library that is loaded, such as "0.2.0". */
TRANSOM_API char const* transom_version(void);

enum {
  TRANSOM_KIND_OPAQUE = 0,
  TRANSOM_KIND_BOOLEAN = 1,
  TRANSOM_KIND_SIGNED_INTEGER = 2,
  TRANSOM_KIND_UNSIGNED_INTEGER = 3,
  TRANSOM_KIND_REAL = 4,
  TRANSOM_KIND_BFLOAT = 5,
  TRANSOM_KIND_COMPLEX = 6,
  /* As in ml_dtypes. Each has a size of 1. */
  TRANSOM_KIND_FLOAT8_E4M3FN = 7,
  TRANSOM_KIND_FLOAT8_E5M2 = 8,
  TRANSOM_KIND_FLOAT8_E4M3FNUZ = 9,
  TRANSOM_KIND_FLOAT8_E5M2FNUZ = 10,
  TRANSOM_KIND_FLOAT8_E8M0FNU = 11,
  TRANSOM_KIND_FLOAT4_E2M1FN = 12
};

/* float32 is {TRANSOM_KIND_REAL, 4}. An opaque element can have any size. */
typedef struct transom_dtype {
  int32_t kind;
  size_t size; /* In bytes. */
} transom_dtype;

enum { TRANSOM_DEVICE_CPU = 0, TRANSOM_DEVICE_CUDA = 1, TRANSOM_DEVICE_HIP = 2 };

/* All zeros is the CPU. */
typedef struct transom_device {
  int32_t kind;
  int32_t index;
} transom_device;

/* Owns nothing. Its fields may be set directly: every function checks the views that it is given. */
typedef struct transom_view {
  void* data; /* The element whose indices are all 0. Only an output's is written through. */
  transom_dtype dtype;
  transom_device device;
  size_t rank;
  int64_t shape[TRANSOM_MAX_RANK];
  int64_t byte_strides[TRANSOM_MAX_RANK];
} transom_view;

/* Null `byte_strides` make a dense array in row-major order. */
TRANSOM_API transom_status transom_make_view(transom_view* result, void const* data, transom_dtype dtype,
                                             size_t rank, int64_t const* shape, int64_t const* byte_strides,
                                             transom_device device);

/* Axis i of `result` is axis `axes[i]` of `view`; null `axes` reverse them. No data moves, and `result` may
 * be `view`. */
TRANSOM_API transom_status transom_transposed(transom_view* result, transom_view const* view,
                                              int64_t const* axes);

/* A source of scratch memory. */
typedef struct transom_allocator {
  void* context; /* Passed to both functions. */
  /* Memory that work queued on `stream` from now on may use; null if there is none. */
  void* (*allocate)(void* context, size_t bytes, transom_device device, void* stream);
  /* Called as soon as the work is queued: on a GPU, the memory may be reused only in `stream`'s order. */
  void (*deallocate)(void* context, void* memory, size_t bytes, transom_device device, void* stream);
} transom_allocator;

/* Start from TRANSOM_OPTIONS_INIT. */
typedef struct transom_options {
  size_t size;                        /* sizeof(transom_options). */
  void* stream;                       /* A cudaStream_t or CUstream. Ignored on the CPU. */
  transom_dtype const* dtype;         /* Null, or the type that inputs are cast to; never a lower kind. */
  transom_allocator const* allocator; /* Null uses the heap, or on a GPU a private pool. */
  transom_device const* device;       /* Null, or where to multiply matrices that are in host memory. */
  size_t memory;                      /* The most GPU memory, in bytes, that a product takes for itself. */
  /* Null, or told on the calling thread how much of a product in panels is done, from 0 to 1. */
  void (*progress)(void* context, double fraction);
  void* progress_context;
  uint64_t const* modulus; /* Null, or for a matmul alone, what to multiply modulo. 0 stands for 2^64. */
} transom_options;

#define TRANSOM_OPTIONS_INIT {sizeof(transom_options), NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL}

/* Copies `in` to `out`, whatever their layouts. `in` broadcasts, and may overlap `out`. On a GPU the work is
 * only queued. `options` may be null. */
TRANSOM_API transom_status transom_copy(transom_view const* out, transom_view const* in,
                                        transom_options const* options);

/* Permutes a dense row-major `array` within its own memory, and describes that in its new shape in `result`,
 * which may be `array` or null. Null `axes` reverse them. On a GPU the work is only queued. */
TRANSOM_API transom_status transom_transpose_inplace(transom_view* result, transom_view const* array,
                                                     int64_t const* axes, transom_options const* options);

/* A parsed expression, such as "(A + B.T) * (B.T - A)". Many threads may use one at once. */
typedef struct transom_expression transom_expression;

/* On a failure `*result` is null, and the message has a caret under the mistake. */
TRANSOM_API transom_status transom_expression_create(transom_expression** result, char const* text);

/* Takes null too. Work that is already queued is not disturbed. */
TRANSOM_API void transom_expression_destroy(transom_expression* expression);

enum {
  TRANSOM_OPERAND_VIEW = 0,
  TRANSOM_OPERAND_BOOLEAN = 1, /* In `integer`: true unless it is 0. */
  TRANSOM_OPERAND_INTEGER = 2,
  TRANSOM_OPERAND_UNSIGNED_INTEGER = 3,
  TRANSOM_OPERAND_REAL = 4,
  TRANSOM_OPERAND_COMPLEX = 5
};

/* What a name stands for: {"A", TRANSOM_OPERAND_VIEW, {&a}}, or {"k", TRANSOM_OPERAND_REAL, {.real = 2.5}}.
 * A number has no dtype of its own, like Python's in NumPy 2, and a new value needs no new kernel. */
typedef struct transom_operand {
  char const* name;
  int32_t kind;
  union {
    transom_view const* view;
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    double parts[2]; /* Real, then imaginary. */
  } value;
} transom_operand;

/* Describes a dense row-major output for `transom_evaluate`, on the operands' device. Its `data` is null, for
 * the caller to set. No element is read. */
TRANSOM_API transom_status transom_expression_result(transom_view* result,
                                                     transom_expression const* expression,
                                                     size_t operand_count, transom_operand const* operands,
                                                     transom_options const* options);

/* The same for a tuple of `count` results, such as "A + B, A - B", which a plan can write. */
TRANSOM_API transom_status transom_expression_results(size_t count, transom_view* results,
                                                      transom_expression const* expression,
                                                      size_t operand_count, transom_operand const* operands,
                                                      transom_options const* options);

/* `out` has the result's shape and dtype, in any layout, and may overlap the operands. On a GPU the work is
 * only queued. */
TRANSOM_API transom_status transom_evaluate(transom_view const* out, transom_expression const* expression,
                                            size_t operand_count, transom_operand const* operands,
                                            transom_options const* options);

/* Sums `in` over `axes`, or over all if they are null. In `out` those axes are left out, or have size 1.
 * Signed integers and bools sum to int64, unsigned ones to uint64, and other dtypes to themselves. */
TRANSOM_API transom_status transom_sum(transom_view const* out, transom_view const* in, size_t axis_count,
                                       int64_t const* axes, transom_options const* options);

/* The matrix product, by NumPy's rules: integers are exact modulo 2^bits, so they wrap in the result's dtype,
 * which the options can widen. `out` may overlap the inputs. On a GPU the work is only queued. */
TRANSOM_API transom_status transom_matmul(transom_view const* out, transom_view const* a,
                                          transom_view const* b, transom_options const* options);

/* An operation that is compiled once, for one set of layouts. Many threads may run one at once. */
typedef struct transom_plan transom_plan;

/* Each takes the arguments of the function that it is named after. No element is read, so a view's `data` may
 * be null. On a failure `*result` is null. */
TRANSOM_API transom_status transom_plan_evaluate(transom_plan** result, transom_expression const* expression,
                                                 size_t output_count, transom_view const* outputs,
                                                 size_t operand_count, transom_operand const* operands,
                                                 transom_options const* options);
TRANSOM_API transom_status transom_plan_copy(transom_plan** result, transom_view const* out,
                                             transom_view const* in, transom_options const* options);
TRANSOM_API transom_status transom_plan_sum(transom_plan** result, transom_view const* out,
                                            transom_view const* in, size_t axis_count, int64_t const* axes,
                                            transom_options const* options);
TRANSOM_API transom_status transom_plan_matmul(transom_plan** result, transom_view const* out,
                                               transom_view const* a, transom_view const* b,
                                               transom_options const* options);
TRANSOM_API transom_status transom_plan_transpose_inplace(transom_plan** result, transom_view const* array,
                                                          int64_t const* axes,
                                                          transom_options const* options);

/* Each view has the dtype, shape, strides and device that was planned, and scalars may have new values. An
 * expression's operands go by name. Those of any other plan go in order, and their names may be null. A
 * transpose in place has one output and no operand. */
TRANSOM_API transom_status transom_plan_run(transom_plan const* plan, size_t output_count,
                                            transom_view const* outputs, size_t operand_count,
                                            transom_operand const* operands, transom_options const* options);

/* What a run asks of the allocator for its temporaries, in one piece. */
TRANSOM_API transom_status transom_plan_workspace_bytes(size_t* bytes, transom_plan const* plan);

/* Takes null too. Work that is already queued is not disturbed. */
TRANSOM_API void transom_plan_destroy(transom_plan* plan);

/* Starts a GPU's BLAS in the current context, which cannot be done while a graph is being captured. */
TRANSOM_API transom_status transom_prepare(transom_device device);

/* The two functions below take BLAS's arguments.
 *
 *   order        'R' for row-major or 'C' for column-major; or CblasRowMajor or CblasColMajor.
 *   trans        op(X) is X for 'N', its transpose for 'T', its conjugate transpose for 'C' and its conjugate
 *                for 'R'; or CblasNoTrans, CblasTrans, CblasConjTrans or CblasConjNoTrans.
 *   alpha, beta  One element of `dtype` each, in host memory whatever the device. With a factor of 0 the
 *                matrix is never read, and may be null. With 1 it is not multiplied.
 *   ld           In elements: the distance between rows if row-major, else between columns.
 *
 * Letters may be of either case. The output may overlap the inputs in any way. */

/* B = alpha * op(A), where A has `rows` and `columns`. */
TRANSOM_API transom_status transom_omatcopy(int order, int trans, int64_t rows, int64_t columns,
                                            void const* alpha, void const* a, int64_t lda, void* b,
                                            int64_t ldb, transom_dtype dtype, transom_device device,
                                            transom_options const* options);

/* C = alpha * op(A) + beta * op(B), where C is m by n. */
TRANSOM_API transom_status transom_geam(int order, int transa, int transb, int64_t m, int64_t n,
                                        void const* alpha, void const* a, int64_t lda, void const* beta,
                                        void const* b, int64_t ldb, void* c, int64_t ldc, transom_dtype dtype,
                                        transom_device device, transom_options const* options);

/* The most threads that a CPU operation uses. */
TRANSOM_API transom_status transom_num_threads(int* count);

/* Sets that limit for the whole process; 0 restores the default. */
TRANSOM_API transom_status transom_set_num_threads(int count);

#ifdef __cplusplus
}
#endif

#endif

// Views, copies and threads, for C.
#include "capi/adapters.hpp"
#include "transom/copy.hpp"
#include "transom/threads.hpp"
#include "transom/transpose_inplace.hpp"

using namespace transom;
using namespace transom::capi;

char const* transom_version() { return TRANSOM_VERSION_TEXT; }

transom_status transom_make_view(transom_view* result, void const* data, transom_dtype dtype, size_t rank,
                                 int64_t const* shape, int64_t const* byte_strides, transom_device device) {
  return status_of([&] {
    if (rank > 0) required(shape, "view: shape");
    Dims const extents = to_dims(shape, rank);
    required(result, "view: result") =
        to_c(byte_strides == nullptr
                 ? ConstView(data, from_c(dtype), extents, from_c(device))
                 : ConstView(data, from_c(dtype), extents, to_dims(byte_strides, rank), from_c(device)));
  });
}

transom_status transom_transposed(transom_view* result, transom_view const* view, int64_t const* axes) {
  return status_of([&] {
    View const given = from_c(required(view, "transpose: view"));
    required(result, "transpose: result") =
        to_c(axes == nullptr ? given.transposed() : given.transposed(to_dims(axes, given.rank())));
  });
}

transom_status transom_copy(transom_view const* out, transom_view const* in, transom_options const* options) {
  return status_of([&] {
    AdaptedOptions adapted(options, "copy");
    copy(from_c(required(out, "copy: out")), from_c(required(in, "copy: in")), adapted.get());
  });
}

transom_status transom_transpose_inplace(transom_view* result, transom_view const* array, int64_t const* axes,
                                         transom_options const* options) {
  return status_of([&] {
    AdaptedOptions adapted(options, "transpose_inplace");
    View const given = from_c(required(array, "transpose_inplace: array"));
    View const made =
        transpose_inplace(given, axes == nullptr ? Axes::all() : to_dims(axes, given.rank()), adapted.get());
    if (result != nullptr) *result = to_c(made);
  });
}

transom_status transom_num_threads(int* count) {
  return status_of([&] { required(count, "num_threads: count") = num_threads(); });
}

transom_status transom_set_num_threads(int count) {
  return status_of([&] { set_num_threads(count); });
}

// The public headers as a CUDA program uses them. Only compiled.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <transom/transom.h>
#include <transom/transom.hpp>

static_assert(transom::dtype_of<__half>() == transom::float16);
static_assert(transom::dtype_of<__nv_bfloat16>() == transom::bfloat16);
static_assert(transom::dtype_of<float3>() == transom::DType::opaque(12));

void transpose(__half* out, __half const* in, int rows, int columns, cudaStream_t stream) {
  auto const gpu = transom::Device::cuda(0);
  transom::Options options;
  options.stream = stream;
  transom::copy(transom::view(out, {columns, rows}, gpu),
                transom::view(in, {rows, columns}, gpu).transposed(), options);
}

void scale_and_sum(transom::View const& total, transom::View const& a, float k) {
  transom::evaluate(a, transom::Expression("k * A"), {{"A", a}, {"k", k}});
  transom::sum(total, a, {0});
}

// A stand-in for NVRTC that compiles in no time, and one for a cuBLAS that has no bfloat16, as on an old GPU.
#include <string_view>
#include <type_traits>

#include "gpu/runtime/cuda/api.hpp"

using namespace transom::gpu;
using namespace transom::gpu::cuda;

namespace {

constexpr std::string_view image = "\177ELF";

template <class T, class Value>
Result give(T* out, Value value) {
  *out = value;
  return success;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TRANSOM_DECLARE_EXPORT(name, symbol, type) std::remove_pointer_t<Pointer<type>> symbol;
TRANSOM_NVRTC_FUNCTIONS(TRANSOM_DECLARE_EXPORT)
TRANSOM_CUBLAS_FUNCTIONS(TRANSOM_DECLARE_EXPORT)

Result nvrtcVersion(int* major, int* minor) {
  *major = 12;
  return give(minor, 4);
}
char const* nvrtcGetErrorString(Result) { return "the mock refuses"; }
Result nvrtcGetNumSupportedArchs(int* count) { return give(count, 1); }
Result nvrtcGetSupportedArchs(int* targets) { return give(targets, 90); }
Result nvrtcCreateProgram(Handle*, char const*, char const*, int, char const* const*, char const* const*) {
  return success;
}
Result nvrtcDestroyProgram(Handle*) { return success; }
Result nvrtcCompileProgram(Handle, int, char const* const*) { return success; }
Result nvrtcGetProgramLogSize(Handle, std::size_t* size) { return give(size, 0U); }
Result nvrtcGetProgramLog(Handle, char*) { return success; }
Result nvrtcGetCUBINSize(Handle, std::size_t* size) { return give(size, image.size()); }
Result nvrtcGetCUBIN(Handle, char* bytes) {
  image.copy(bytes, image.size());
  return success;
}
Result nvrtcGetPTXSize(Handle, std::size_t* size) { return give(size, 0U); }
Result nvrtcGetPTX(Handle, char*) { return success; }

Result cublasCreate_v2(Handle*) { return success; }
char const* cublasGetStatusString(Result) { return "the mock refuses"; }
Result cublasSetMathMode(Handle, int) { return success; }
Result cublasSetStream_v2(Handle, Handle) { return success; }
Result cublasGemmStridedBatchedEx_64(Handle, int, int, Long, Long, Long, void const*, void const*, int type,
                                     Long, Long, void const*, int, Long, Long, void const*, void*, int, Long,
                                     Long, Long, int, int) {
  return type == blas_bfloat16 ? blas_not_supported : success;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

transom_add_test(gpu_kernels emulated_test.cpp)

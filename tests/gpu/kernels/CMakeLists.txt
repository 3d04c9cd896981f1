transom_add_test(gpu_kernels compile_test.cpp emulated_test.cpp)

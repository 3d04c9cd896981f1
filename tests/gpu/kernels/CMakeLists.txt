transom_add_test(gpu_kernels compile_test.cpp emulated_formula_test.cpp emulated_mirror_test.cpp
  emulated_product_test.cpp emulated_test.cpp)
target_compile_definitions(test_gpu_kernels PRIVATE TRANSOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

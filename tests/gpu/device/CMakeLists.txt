transom_add_test(gpu_device copy_test.cpp harness.cpp large_index_test.cpp runtime_test.cpp)

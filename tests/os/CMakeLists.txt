transom_add_test(os atomic_file_test.cpp shared_memory_test.cpp)

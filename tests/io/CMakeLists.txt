transom_add_test(io npy_test.cpp table_test.cpp)

transom_add_test(cpu copy_test.cpp)

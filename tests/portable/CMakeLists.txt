transom_add_test(portable arithmetic_test.cpp compile_test.cpp)

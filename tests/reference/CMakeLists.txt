transom_add_test(reference verify_test.cpp)

transom_add_test(reference freivalds_test.cpp verify_test.cpp)

transom_add_test(arch bank_conflicts_test.cpp)

transom_add_test(portable arithmetic_test.cpp compile_test.cpp)
target_compile_definitions(test_portable PRIVATE TRANSOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

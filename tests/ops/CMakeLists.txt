transom_add_test(ops c_abi_blas_test.cpp c_abi_expression_test.cpp
  c_abi_test.cpp copy_errors_test.cpp copy_test.cpp evaluate_test.cpp float_mode_test.cpp
  in_place_test.cpp stream_product_test.cpp matmul_test.cpp)
target_link_libraries(test_ops PRIVATE transom_bench)

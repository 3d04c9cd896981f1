transom_add_test(expr
  lowering_test.cpp number_test.cpp parser_test.cpp product_lowering_test.cpp
  random_lowering_test.cpp recording_backend.cpp typing_test.cpp)

if(TARGET transom_fuzz_targets)
  transom_add_test(fuzz mutation_test.cpp)
  target_link_libraries(test_fuzz PRIVATE transom_fuzz_targets)
endif()

transom_add_test(core loop_nest_test.cpp overlap_test.cpp view_test.cpp)

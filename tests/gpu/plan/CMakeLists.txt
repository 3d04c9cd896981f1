transom_add_test(gpu_plan copy_plan_test.cpp formula_plan_test.cpp)

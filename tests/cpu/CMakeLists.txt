add_library(pool_module MODULE pool_module.cpp)
target_link_libraries(pool_module PRIVATE transom_engine)
# Like the real library, it exports none of the standard library's symbols: a unique one would keep it loaded.
target_link_options(pool_module PRIVATE LINKER:--exclude-libs,ALL)

add_library(wheel_blas MODULE wheel_blas.cpp)
set_target_properties(wheel_blas PROPERTIES OUTPUT_NAME openblas64_p-r0-0cf96a72.3.23.dev CXX_VISIBILITY_PRESET default)

transom_add_test(cpu copy_test.cpp huge_test.cpp limits_test.cpp map_test.cpp plan_test.cpp matmul_check.cpp
  matmul_test.cpp program_plan_test.cpp reduce_test.cpp support.cpp threads_test.cpp)
add_dependencies(test_cpu pool_module wheel_blas)
target_compile_definitions(test_cpu PRIVATE TRANSOM_POOL_MODULE="$<TARGET_FILE:pool_module>"
  TRANSOM_WHEEL_BLAS="$<TARGET_FILE:wheel_blas>")

# The cases are compiled in as one string literal, so that the installed command needs no data file.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS permute.tsv)
file(READ permute.tsv table)
file(CONFIGURE OUTPUT permute_tsv.inc CONTENT "R\"tsv(@table@)tsv\"\n" @ONLY)

add_library(transom_bench STATIC cases.cpp host_loops.cpp workbench.cpp)
target_include_directories(transom_bench PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(transom_bench PUBLIC transom_tools)

if(TRANSOM_BUILD_TESTS)
  add_executable(gpu_latency gpu_latency.cpp)
  target_link_libraries(gpu_latency PRIVATE transom_bench)
endif()

add_library(transom_workbench MODULE workbench_module.cpp)
target_link_libraries(transom_workbench PRIVATE transom_bench)
# The engine's threads outlive any call, so its code must never be unmapped.
target_link_options(transom_workbench PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)
add_executable(tune_gpu EXCLUDE_FROM_ALL tune_gpu.cpp)
target_link_libraries(tune_gpu PRIVATE transom_bench)

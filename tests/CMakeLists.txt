include(GoogleTest)

# Assertions take longer to optimise than to run. What they test is in the libraries, and stays at -O3.
add_compile_options($<$<CONFIG:Release>:-O1>)

transom_sources(sources support)
add_library(transom_test_support STATIC ${sources})
target_include_directories(transom_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(transom_test_support PUBLIC transom_bench GTest::gtest)

# Only what ctest runs.
add_custom_target(test_programs)

# transom_add_test(NAME SOURCE... [ALONE FILTER]) builds test_NAME, and labels its tests NAME for `ctest -L`.
# Those that match the GoogleTest filter never run beside another test.
function(transom_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ALONE "")
  add_executable(test_${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(test_${name} PRIVATE transom_test_support GTest::gtest_main)
  add_dependencies(test_programs test_${name})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name} TIMEOUT 600)
  if(arg_ALONE)
    gtest_discover_tests(test_${name} TEST_FILTER "-${arg_ALONE}" ${discovery})
    gtest_discover_tests(test_${name} TEST_FILTER "${arg_ALONE}" ${discovery} RUN_SERIAL ON)
  else()
    gtest_discover_tests(test_${name} ${discovery})
  endif()
endfunction()

# Each of these folders is one program.
foreach(folder IN ITEMS bench capi core exec expr io learn math mpi os reference gpu/kernels gpu/plan)
  transom_sources(sources ${folder})
  string(REPLACE / _ name ${folder})
  transom_add_test(${name} ${sources})
endforeach()
foreach(name IN ITEMS gpu_kernels math)
  target_compile_definitions(test_${name} PRIVATE TRANSOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endforeach()

# Those that run alone take much of the GPU's memory, or count on how much of it is free.
transom_sources(sources gpu/device)
transom_add_test(gpu_device ${sources} ALONE "LargeIndex.*:LargeProgram.*:GpuMemory.*")

if(TARGET transom_fuzz_targets)
  transom_add_test(fuzz fuzz/mutation_test.cpp)
  target_link_libraries(test_fuzz PRIVATE transom_fuzz_targets)
endif()

add_library(transom_numpy_bridge MODULE numpy/bridge.cpp)
target_link_libraries(transom_numpy_bridge PRIVATE transom_tools)
set_target_properties(transom_numpy_bridge PROPERTIES LIBRARY_OUTPUT_DIRECTORY numpy)
# The engine's threads outlive any call, so its code must never be unmapped.
target_link_options(transom_numpy_bridge PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)

# These need mocks, or look for a vendor's headers.
foreach(folder IN ITEMS arch cpu gpu/runtime hip)
  add_subdirectory(${folder})
endforeach()

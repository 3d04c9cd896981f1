include(GoogleTest)

# Assertions take longer to optimise than to run. What they test is in the libraries, and stays at -O3.
add_compile_options($<$<CONFIG:Release>:-O1>)

add_library(transom_test_support STATIC support/guarded_buffer.cpp support/random_copy.cpp)
target_include_directories(transom_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(transom_test_support PUBLIC transom_tools GTest::gtest)

# transom_add_test(NAME SOURCE...) builds test_NAME, and labels its tests NAME for `ctest -L`.
function(transom_add_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE transom_test_support GTest::gtest_main)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()

# The folders mirror src/.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt gpu/*/CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

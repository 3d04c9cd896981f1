transom_add_test(hip adapter_test.cpp declarations_test.cpp installed_test.cpp rocblas_test.cpp)

# It has the real library's name, so it stays in a folder that no loader searches.
add_library(mock_hip SHARED mock_hip.cpp)
target_include_directories(mock_hip PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
set_target_properties(mock_hip PROPERTIES OUTPUT_NAME amdhip64 CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock-hip)
add_dependencies(test_hip mock_hip)

add_executable(amd_code_objects code_objects.cpp)
target_link_libraries(amd_code_objects PRIVATE transom_bench)
set_target_properties(amd_code_objects PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The vendors' headers are optional: a test whose header is missing says that it skipped.
find_path(TRANSOM_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
mark_as_advanced(TRANSOM_HIP_INCLUDE_DIR)
if(NOT TRANSOM_HIP_INCLUDE_DIR)
  return()
endif()
target_include_directories(test_hip SYSTEM PRIVATE ${TRANSOM_HIP_INCLUDE_DIR})
target_compile_definitions(test_hip PRIVATE __HIP_PLATFORM_AMD__)

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cuda_driver AND TARGET CUDA::nvrtc AND TARGET CUDA::cublas)
  add_subdirectory(over_cuda)
endif()

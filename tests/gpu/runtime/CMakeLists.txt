transom_add_test(gpu_runtime cache_test.cpp nvrtc_test.cpp queue_test.cpp device_test.cpp program_test.cpp
  eviction_test.cpp matmul_test.cpp)
target_compile_definitions(test_gpu_runtime PRIVATE TRANSOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The mocks have the real libraries' names, so they stay in a folder that no loader searches.
foreach(mock IN ITEMS cuda nvidia-ml toolkit)
  string(REPLACE - _ source mock_${mock}.cpp)
  add_library(mock_${mock} SHARED ${source})
  target_include_directories(mock_${mock} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(mock_${mock} PROPERTIES OUTPUT_NAME ${mock} SOVERSION 1 CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mocks)
  add_dependencies(test_gpu_runtime mock_${mock})
endforeach()

# The vendor's headers are optional: a test whose header is missing says that it skipped.
target_sources(test_gpu_runtime PRIVATE declarations_test.cpp)
foreach(header IN ITEMS cuda nvrtc nvml cublas_v2)
  string(TOUPPER TRANSOM_${header}_INCLUDE_DIR folder)
  find_path(${folder} ${header}.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
  mark_as_advanced(${folder})
  if(${folder})
    target_include_directories(test_gpu_runtime SYSTEM PRIVATE ${${folder}})
  endif()
endforeach()

set(root ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${root}
     ${root}/portable/*.hpp ${root}/gpu/kernels/*.hpp ${root}/gpu/kernels/*.cuh)
list(TRANSFORM headers PREPEND ${root}/ OUTPUT_VARIABLE header_files)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DHEADERS=${headers}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_headers.cmake
  DEPENDS ${header_files} embed_headers.cmake
  COMMENT "Embedding the GPU kernel headers"
  VERBATIM)
# A custom command is seen only by targets of its own folder.
add_custom_target(transom_embedded_headers DEPENDS ${embedded})
add_dependencies(transom_engine transom_embedded_headers)

target_sources(transom_engine PRIVATE
  ${embedded} disk_cache.cpp gpu.cpp kernel_cache.cpp queue.cpp runtime.cpp
  cuda/cublas.cpp cuda/driver.cpp cuda/nvml.cpp cuda/nvrtc.cpp cuda/search.cpp)

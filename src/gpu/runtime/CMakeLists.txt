set(root ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${root}
     ${root}/portable/*.hpp ${root}/gpu/kernels/*.hpp ${root}/gpu/kernels/*.cuh)
transom_embed_headers(transom_engine gpu ${root} ${headers})

target_sources(transom_engine PRIVATE
  blas.cpp disk_cache.cpp gpu.cpp kernel_cache.cpp library_search.cpp loaded_kernels.cpp queue.cpp
  runtime.cpp cuda/cublas.cpp cuda/driver.cpp cuda/nvml.cpp cuda/nvrtc.cpp cuda/search.cpp
  hip/contexts.cpp hip/driver.cpp hip/hiprtc.cpp hip/properties.cpp hip/rocblas.cpp hip/search.cpp)

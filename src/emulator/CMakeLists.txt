target_sources(transom_tools PRIVATE copy_kernels.cpp launch.cpp)

target_sources(transom_tools PRIVATE backend.cpp copy_kernels.cpp formula_kernels.cpp launch.cpp product_kernels.cpp)

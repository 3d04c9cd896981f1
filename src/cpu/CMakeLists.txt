target_sources(transom_engine PRIVATE copy.cpp kernels.cpp thread_pool.cpp threads.cpp)

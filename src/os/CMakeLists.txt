target_sources(transom_engine PRIVATE atomic_file.cpp shared_library.cpp shared_memory.cpp)
target_sources(transom_engine PRIVATE cgroups.cpp cpu_limits.cpp)
target_sources(transom_tools PRIVATE growing_memory.cpp input_file.cpp memory_limit.cpp random_file.cpp)

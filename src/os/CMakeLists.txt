target_sources(transom_engine PRIVATE atomic_file.cpp file_access.cpp shared_library.cpp shared_memory.cpp)
target_sources(transom_engine PRIVATE cgroups.cpp cpu_limits.cpp memory_limit.cpp)
target_sources(transom_tools PRIVATE growing_memory.cpp input_file.cpp random_file.cpp watched_file.cpp)

target_sources(transom_engine PRIVATE atomic_file.cpp)

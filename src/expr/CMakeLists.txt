target_sources(transom_engine PRIVATE types.cpp)

target_sources(transom_tools PRIVATE copy.cpp)

target_sources(transom_engine PRIVATE copy.cpp validate.cpp)

target_sources(transom_engine PRIVATE interpreter.cpp types.cpp)

target_sources(transom_engine PRIVATE bank_conflicts.cpp)

target_sources(transom_tools PRIVATE backend.cpp copy.cpp estimate.cpp fold.cpp slack.cpp verify.cpp)

target_sources(transom_tools PRIVATE band.cpp merge.cpp reader.cpp references.cpp runs.cpp transpose.cpp writer.cpp)

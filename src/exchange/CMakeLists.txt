target_sources(transom_engine PRIVATE exchange.cpp layout.cpp outboxes.cpp pipeline.cpp staging.cpp transport.cpp)

target_sources(transom_engine PRIVATE box.cpp candidates.cpp copy_plan.cpp cost.cpp direct_plan.cpp grid.cpp kernel_source.cpp lanes.cpp staging.cpp tile_plan.cpp traits.cpp walks.cpp word_nest.cpp)

target_sources(transom_engine PRIVATE
  copy.cpp thread_pool.cpp threads.cpp tile_writer.cpp
  kernels/gather.cpp kernels/stream.cpp
  plan/gather_plan.cpp plan/places.cpp plan/shuffle_plan.cpp plan/tiling.cpp plan/tuning.cpp)

target_sources(transom_engine PRIVATE
  copy.cpp staged_copy.cpp thread_pool.cpp threads.cpp tile_writer.cpp
  kernels/gather.cpp kernels/write.cpp
  plan/footprint.cpp plan/gather_plan.cpp plan/places.cpp plan/shuffle_plan.cpp plan/tiling.cpp plan/tuning.cpp plan/write_plan.cpp)

# The kernels' vectors are all explicit. What the compiler would add is wide loads of pointers and counters that
# were stored one by one, and each of those waits for every streaming store ahead of it.
set_source_files_properties(staged_copy.cpp tile_writer.cpp kernels/gather.cpp kernels/write.cpp
  TARGET_DIRECTORY transom_engine
  PROPERTIES COMPILE_OPTIONS "-fno-tree-vectorize;-fno-tree-slp-vectorize;-falign-loops=32")

set(inner_loops
  accumulators.cpp map.cpp mirror.cpp reduce.cpp staged_copy.cpp tile_reader.cpp tile_writer.cpp
  kernels/gather.cpp kernels/loops.cpp kernels/vector_loops.cpp kernels/write.cpp product/kernels.cpp)
target_sources(transom_engine PRIVATE
  ${inner_loops} chains.cpp copy.cpp machine.cpp routine.cpp thread_pool.cpp threads.cpp
  plan/fold_plan.cpp plan/footprint.cpp plan/gather_plan.cpp plan/places.cpp plan/read_plan.cpp
  plan/shuffle_plan.cpp plan/tiling.cpp plan/tuning.cpp plan/write_plan.cpp
  product/blas.cpp product/blocking.cpp product/convert.cpp product/multiply.cpp product/range.cpp product/route.cpp
  product/tile_multiplier.cpp)

# The kernels' vectors are all explicit. What the compiler would add is wide loads of pointers and counters that
# were stored one by one, and each of those waits for every streaming store ahead of it.
set_source_files_properties(${inner_loops}
  TARGET_DIRECTORY transom_engine
  PROPERTIES COMPILE_OPTIONS "-fno-tree-vectorize;-fno-tree-slp-vectorize;-falign-loops=32")

# They take the caller's bytes at any address.
if(TRANSOM_SANITIZE MATCHES address)
  set_property(SOURCE ${inner_loops} TARGET_DIRECTORY transom_engine APPEND PROPERTY COMPILE_OPTIONS -fsanitize=alignment)
  target_link_options(transom_engine PUBLIC -fsanitize=alignment)
endif()

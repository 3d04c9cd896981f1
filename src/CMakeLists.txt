include(${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)

# transom_engine is everything behind the public headers.
transom_sources(sources os core expr arch cpu gpu exec capi mpi/exchange)
add_library(transom_engine STATIC ${sources})
target_include_directories(transom_engine PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(transom_engine PUBLIC fmt::fmt hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(capi/views.cpp PROPERTIES COMPILE_DEFINITIONS TRANSOM_VERSION_TEXT="${PROJECT_VERSION}")
file(GLOB_RECURSE device_source CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} math/*.hpp gpu/*.cuh)
transom_embed_headers(transom_engine gpu ${CMAKE_CURRENT_SOURCE_DIR} ${device_source})

# The vectors of the CPU's kernels are all explicit. What the compiler would add is wide loads of pointers and
# counters that were stored one by one, and each of those waits for every streaming store ahead of it.
set(inner_loops
  copy/staged_copy inplace/squares map/loops map/map map/tile_reader map/vector_loops matmul/kernels
  reduce/accumulators reduce/reduce tile/gather tile/tile_writer tile/write)
list(TRANSFORM inner_loops REPLACE ".+" "cpu/\\0.cpp")
set_source_files_properties(${inner_loops}
  PROPERTIES COMPILE_OPTIONS "-fno-tree-vectorize;-fno-tree-slp-vectorize;-falign-loops=32")
# These are left to it. No result of ours depends on a floating-point flag.
set_source_files_properties(cpu/map/compiled_loops.cpp cpu/reduce/search_loops.cpp
  PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;$<$<CONFIG:RelWithDebInfo>:-O3>")
# They take the caller's bytes at any address.
if(TRANSOM_SANITIZE MATCHES address)
  set_property(SOURCE ${inner_loops} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=alignment)
  target_link_options(transom_engine PUBLIC -fsanitize=alignment)
endif()

# transom_tools is what only the command, the benchmarks and the tests need.
transom_sources(sources io reference learn)
transom_sources(containers io/containers)
list(REMOVE_ITEM sources ${containers})
add_library(transom_tools STATIC ${sources})
target_link_libraries(transom_tools PUBLIC transom_engine PRIVATE ZLIB::ZLIB FastFloat::fast_float)
set(rungs ${CMAKE_CURRENT_SOURCE_DIR}/learn/ladders/kernels)
file(GLOB device_source CONFIGURE_DEPENDS RELATIVE ${rungs} ${rungs}/*.cuh)
transom_embed_headers(transom_tools ladders ${rungs} ${device_source})
set(headers ${CMAKE_CURRENT_SOURCE_DIR}/learn/check/compile/headers)
file(GLOB_RECURSE device_source CONFIGURE_DEPENDS RELATIVE ${headers} ${headers}/*)
transom_embed_headers(transom_tools check ${headers} ${device_source})
# The textbook kernels say `#pragma unroll`, which means nothing to the host's compiler.
target_compile_options(transom_tools PRIVATE -Wno-unknown-pragmas)

# An instrumented build spends a fifth of its time on these. Any other shares ccache with the wheel's build.
if(TRANSOM_SANITIZE)
  foreach(library IN ITEMS transom_engine transom_tools)
    target_precompile_headers(${library} PRIVATE <algorithm> <atomic> <cmath> <filesystem> <functional> <map> <mutex>
      <numeric> <optional> <span> <string> <thread> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
  endforeach()
endif()

if(TRANSOM_BUILD_COMMAND)
  add_library(transom_containers STATIC ${containers})
  target_link_libraries(transom_containers PUBLIC transom_tools PRIVATE libzip::zip ZLIB::ZLIB nlohmann_json::nlohmann_json)
endif()

# These go into libtransom_mpi, over the shared library, and into programs that hold the engine themselves.
if(TRANSOM_HAS_MPI)
  add_library(transom_mpi_objects OBJECT mpi/communicator.cpp mpi/plan.cpp)
  target_include_directories(transom_mpi_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(transom_mpi_objects PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(transom_mpi_objects PUBLIC MPI::MPI_C fmt::fmt ${CMAKE_DL_LIBS})
endif()

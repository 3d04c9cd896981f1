# transom_engine is everything behind the public headers. transom_tools is what only the command, the
# benchmarks and the tests need. Each folder adds its own sources to one of them.
add_library(transom_engine STATIC)
target_include_directories(transom_engine PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(transom_engine PUBLIC fmt::fmt hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})

add_library(transom_tools STATIC)
target_link_libraries(transom_tools PUBLIC transom_engine PRIVATE ZLIB::ZLIB)

# An instrumented build spends a fifth of its time on these. In any other they would defeat ccache.
if(TRANSOM_SANITIZE)
  foreach(library IN ITEMS transom_engine transom_tools)
    target_precompile_headers(${library} PRIVATE <algorithm> <atomic> <cmath> <filesystem> <functional> <map> <mutex>
      <numeric> <optional> <span> <string> <thread> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
  endforeach()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)

add_subdirectory(os)
add_subdirectory(core)
add_subdirectory(expr)
add_subdirectory(arch)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(device)
add_subdirectory(ops)
add_subdirectory(exchange)
if(TRANSOM_HAS_MPI)
  add_subdirectory(mpi)
endif()
add_subdirectory(io)
add_subdirectory(disk)
add_subdirectory(tables)
add_subdirectory(reference)
add_subdirectory(emulator)
add_subdirectory(explain)
add_subdirectory(classics)

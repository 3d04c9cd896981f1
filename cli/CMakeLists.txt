transom_sources(sources grammar)
add_library(transom_grammar OBJECT ${sources})
target_include_directories(transom_grammar PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(transom_grammar PRIVATE transom_bench CLI11::CLI11)
target_compile_definitions(transom_grammar PRIVATE TRANSOM_VERSION_TEXT="${PROJECT_VERSION}")
# Parsing arguments takes no time, and optimising CLI11 takes a long time.
target_compile_options(transom_grammar PRIVATE -O0)

# What transom-mpi uses too.
add_library(transom_console STATIC axes.cpp console.cpp interruption.cpp memory_arguments.cpp)
target_include_directories(transom_console PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(transom_console PUBLIC transom_tools)

transom_sources(sources arrays check learn)
add_executable(transom_command ${sources}
  architecture.cpp bench_command.cpp devices_command.cpp main.cpp progress_bar.cpp prompt.cpp report.cpp)
target_link_libraries(transom_command PRIVATE
  transom_bench transom_console transom_containers transom_grammar nlohmann_json::nlohmann_json)
set_target_properties(transom_command PROPERTIES OUTPUT_NAME transom RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(TRANSOM_HAS_MPI)
  add_executable(transom_mpi_command mpi/main.cpp mpi/transpose.cpp)
  target_link_libraries(transom_mpi_command PRIVATE transom_console transom_mpi_objects CLI11::CLI11)
  target_compile_definitions(transom_mpi_command PRIVATE TRANSOM_VERSION_TEXT="${PROJECT_VERSION}")
  target_compile_options(transom_mpi_command PRIVATE -O0)  # Its time goes in the library and in MPI.
  set_target_properties(transom_mpi_command PROPERTIES OUTPUT_NAME transom-mpi RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

add_executable(transom_command main.cpp)
target_sources(transom_command PRIVATE axes.cpp console.cpp interruption.cpp output.cpp prompt.cpp)
target_sources(transom_command PRIVATE computation.cpp input.cpp job.cpp report.cpp text_arguments.cpp)
target_sources(transom_command PRIVATE bindings.cpp evaluation.cpp progress_bar.cpp)
target_sources(transom_command PRIVATE eval_command.cpp matmul_command.cpp transpose_command.cpp)
target_sources(transom_command PRIVATE bench_command.cpp devices_command.cpp)
target_link_libraries(transom_command PRIVATE transom_bench CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(transom_command PROPERTIES OUTPUT_NAME transom RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Parsing arguments takes no time, and optimising CLI11 takes a long time.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS TRANSOM_VERSION_TEXT="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)

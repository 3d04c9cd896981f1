add_executable(transom_mpi_command main.cpp transpose.cpp)
target_link_libraries(transom_mpi_command PRIVATE transom_console transom_mpi_objects CLI11::CLI11)
target_compile_definitions(transom_mpi_command PRIVATE TRANSOM_VERSION_TEXT="${PROJECT_VERSION}")
# All its time goes in the library and in MPI, and optimising CLI11 takes long.
target_compile_options(transom_mpi_command PRIVATE -O0)
set_target_properties(transom_mpi_command PROPERTIES OUTPUT_NAME transom-mpi RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

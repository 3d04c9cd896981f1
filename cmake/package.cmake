# The shared library and what is installed. No installed file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(transom_shared SHARED $<TARGET_OBJECTS:transom_engine>)
add_library(transom::transom ALIAS transom_shared)
target_compile_features(transom_shared INTERFACE cxx_std_17)
target_include_directories(transom_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(transom_shared PRIVATE transom_engine)
# nodelete: the pool's threads outlive any call, so dlclose must not unmap their code.
target_link_options(transom_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(transom_shared PROPERTIES
  OUTPUT_NAME transom
  EXPORT_NAME transom
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH_USE_LINK_PATH ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# All that is installed.
add_custom_target(transom_products)
add_dependencies(transom_products transom_shared)

install(TARGETS transom_shared EXPORT transom)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/transom TYPE INCLUDE PATTERN "mpi.h*" EXCLUDE)
if(TARGET transom_command)
  set_target_properties(transom_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(transom_products transom_command)
  install(TARGETS transom_command)
endif()

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/transom)
install(EXPORT transom NAMESPACE transom:: FILE transom-targets.cmake DESTINATION ${config_dir})
write_basic_package_version_file(transom-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/transom-config.cmake ${PROJECT_BINARY_DIR}/transom-config-version.cmake
  DESTINATION ${config_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/transom.pc.in transom.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/transom.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT TRANSOM_HAS_MPI)
  return()
endif()

add_library(transom_mpi SHARED $<TARGET_OBJECTS:transom_mpi_objects>)
add_library(transom::mpi ALIAS transom_mpi)
target_link_libraries(transom_mpi PUBLIC transom_shared MPI::MPI_C PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
# Open MPI 4 would otherwise declare its old C++ bindings, which are in a library of their own.
target_compile_definitions(transom_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_options(transom_mpi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(transom_mpi PROPERTIES
  EXPORT_NAME mpi
  LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_dependencies(transom_products transom_mpi)

install(TARGETS transom_mpi EXPORT transom-mpi)
install(EXPORT transom-mpi NAMESPACE transom:: FILE transom-mpi-targets.cmake DESTINATION ${config_dir})
install(FILES include/transom/mpi.h include/transom/mpi.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/transom)
configure_file(${CMAKE_CURRENT_LIST_DIR}/transom-mpi.pc.in transom-mpi.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/transom-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
if(TARGET transom_mpi_command)
  set_target_properties(transom_mpi_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(transom_products transom_mpi_command)
  install(TARGETS transom_mpi_command)
endif()

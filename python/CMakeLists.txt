find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(transom_python STABLE_ABI NB_DOMAIN transom NB_SUPPRESS_WARNINGS NOMINSIZE
  native/computation.cpp native/dlpack.cpp native/exchange.cpp native/module.cpp native/moves.cpp native/place.cpp
  native/shortcut.cpp native/view.cpp native/xla.cpp)
# nanobind's own sources are not held to our warnings.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM targets transom_python)
foreach(target IN LISTS targets)
  target_compile_options(${target} PRIVATE -w)
endforeach()
target_include_directories(transom_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(transom_python PRIVATE transom_tools dlpack::dlpack)
# The engine's threads outlive any call, so its code must never be unmapped.
target_link_options(transom_python PRIVATE LINKER:-z,nodelete LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# With the build's python/ on PYTHONPATH, the package can be imported with no installing.
set(package ${CMAKE_CURRENT_BINARY_DIR}/transom)
set_target_properties(transom_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/transom transom/*.py*)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/transom/${source} ${package}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/transom ${package}/_command SYMBOLIC)

if(NOT SKBUILD)
  return()
endif()

# A wheel holds the command too.
set_target_properties(transom_command PROPERTIES OUTPUT_NAME _command)
install(TARGETS transom_python transom_command DESTINATION transom)
# tools/build-wheels sets this, and has auditwheel add the libraries that the notices are for.
if(TRANSOM_NOTICES)
  install(DIRECTORY ${TRANSOM_NOTICES}/ DESTINATION transom/notices)
  return()
endif()

# Any other wheel holds each shared library that a bare system would lack.
set_target_properties(transom_python transom_command PROPERTIES INSTALL_RPATH $ORIGIN/_libraries)
# The older kind of path also serves the libraries' own dependencies.
target_link_options(transom_command PRIVATE LINKER:--disable-new-dtags)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:transom_command>" RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|z|dl|rt|pthread|stdc\\+\\+|gcc_s|atomic)\\.so")
  file(MAKE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/transom/_libraries")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${CMAKE_INSTALL_PREFIX}/transom/_libraries/${name}")
  endforeach()
]])

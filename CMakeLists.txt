cmake_minimum_required(VERSION 3.22)
project(transom VERSION 0.1.0 DESCRIPTION "Transposes dense arrays at the speed of a copy" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(TRANSOM_BUILD_COMMAND "Build the transom command" ${PROJECT_IS_TOP_LEVEL})
option(TRANSOM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
set(TRANSOM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off)
if(TRANSOM_SANITIZE)
  add_compile_options(-fsanitize=${TRANSOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TRANSOM_SANITIZE})
endif()

add_subdirectory(src)
add_subdirectory(bench)
if(TRANSOM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

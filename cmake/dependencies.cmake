# An installed package is taken first; otherwise a release is fetched. The pinned releases are Debian 12's,
# which CI builds with.
include(FetchContent)

# transom_require(PACKAGE MINIMUM TARGET REPOSITORY TAG [OPTION_TO_TURN_OFF...])
function(transom_require package minimum target repository tag)
  if(TARGET ${target})
    return()
  endif()
  # No version is asked for, since some packages refuse a request for an older major version.
  find_package(${package} CONFIG QUIET NO_CMAKE_PACKAGE_REGISTRY)
  if(${package}_FOUND)
    if(${package}_VERSION VERSION_LESS minimum)
      message(FATAL_ERROR "${package} ${${package}_VERSION} in ${${package}_DIR} is older than ${minimum}. "
        "Pass -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON to fetch a newer one.")
    endif()
    return()
  endif()

  message(STATUS "${package} is not installed: fetching ${tag} from ${repository}")
  set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)  # Their symbols are hidden too.
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # Their options obey plain variables.
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)  # CMake 4 accepts them.
  foreach(option BUILD_SHARED_LIBS BUILD_TESTING ${ARGN})
    set(${option} OFF)
  endforeach()
  # Naming a subfolder that does not exist only fetches. Adding the real one ourselves, excluded, keeps its
  # files out of our installation.
  FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${package})
  string(TOLOWER ${package} name)
  add_subdirectory(${${name}_SOURCE_DIR} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL)
endfunction()

find_package(Threads REQUIRED)
transom_require(fmt 8 fmt::fmt https://github.com/fmtlib/fmt.git 9.1.0)
transom_require(hwy 1.0.3 hwy::hwy https://github.com/google/highway.git 1.0.3
  HWY_ENABLE_CONTRIB HWY_ENABLE_EXAMPLES HWY_ENABLE_TESTS)
if(NOT TARGET hwy::hwy)
  add_library(hwy::hwy ALIAS hwy)
endif()

transom_require(FastFloat 3.9 FastFloat::fast_float https://github.com/fastfloat/fast_float.git v3.9.0)
if(NOT TARGET FastFloat::fast_float)
  add_library(FastFloat::fast_float ALIAS fast_float)
endif()
# zlib's own build makes no target of this name, and leaves out its include folders.
find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  transom_require(zlib 1.2 zlibstatic https://github.com/madler/zlib.git v1.2.13)
  FetchContent_GetProperties(zlib)
  target_include_directories(zlibstatic SYSTEM INTERFACE ${zlib_SOURCE_DIR} ${zlib_BINARY_DIR})
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endif()

# The Python package reaches MPI through mpi4py, so a wheel needs none.
if(TRANSOM_BUILD_MPI AND NOT SKBUILD)
  find_package(MPI QUIET COMPONENTS C)
  set(TRANSOM_HAS_MPI ${MPI_C_FOUND})
endif()

if(TRANSOM_BUILD_COMMAND)
  transom_require(CLI11 2.1 CLI11::CLI11 https://github.com/CLIUtils/CLI11.git v2.1.2)
  transom_require(nlohmann_json 3.10 nlohmann_json::nlohmann_json https://github.com/nlohmann/json.git v3.11.2)
  # Debian's package file for libzip fails unless its programs are installed too.
  find_path(LIBZIP_INCLUDE_DIR zip.h)
  find_library(LIBZIP_LIBRARY zip)
  if(LIBZIP_INCLUDE_DIR AND LIBZIP_LIBRARY AND NOT TARGET libzip::zip)
    add_library(libzip::zip UNKNOWN IMPORTED)
    set_target_properties(libzip::zip PROPERTIES
      IMPORTED_LOCATION ${LIBZIP_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${LIBZIP_INCLUDE_DIR})
  endif()
  transom_require(libzip 1.7 libzip::zip https://github.com/nih-at/libzip.git v1.10.1
    BUILD_TOOLS BUILD_REGRESS BUILD_OSSFUZZ BUILD_EXAMPLES BUILD_DOC LIBZIP_DO_INSTALL
    ENABLE_OPENSSL ENABLE_GNUTLS ENABLE_MBEDTLS ENABLE_BZIP2 ENABLE_LZMA ENABLE_ZSTD)
endif()
if(TRANSOM_BUILD_PYTHON)
  transom_require(dlpack 0.1 dlpack::dlpack https://github.com/dmlc/dlpack.git v0.6 BUILD_MOCK)
endif()
if(TRANSOM_BUILD_TESTS)
  transom_require(GTest 1.11 GTest::gtest https://github.com/google/googletest.git release-1.12.1)
endif()

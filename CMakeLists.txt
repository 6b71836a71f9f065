cmake_minimum_required(VERSION 3.22)

file(STRINGS harness/python/vramlab/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(vramlab VERSION ${version} LANGUAGES C CXX)

option(VRAMLAB_TESTS "Build the CMocka tests and the programs that the Python tests run" OFF)
option(VRAMLAB_WERROR "Treat warnings as errors" OFF)
option(VRAMLAB_COVERAGE "Count executed lines for lcov" OFF)
set(VRAMLAB_SANITIZE "" CACHE STRING "A list for -fsanitize, such as address,undefined")

include(cmake/Settings.cmake)
include(cmake/CudaHeaders.cmake)

if(VRAMLAB_TESTS)
  find_library(CMOCKA_LIBRARY cmocka) # without it, the programs for the Python tests are still built
  enable_testing()
endif()

add_subdirectory(harness)
add_subdirectory(allocators)
add_subdirectory(allocators/pool)
add_subdirectory(allocators/dispatcher)
add_subdirectory(allocators/adapters)
add_subdirectory(allocators/executable)
add_subdirectory(profiler)
add_subdirectory(profiler/tests)
add_subdirectory(fixtures)

if(VRAMLAB_TESTS) # never built here, but by the tests. It gives clang-tidy their flags.
  file(GLOB examples CONFIGURE_DEPENDS examples/cmake/*.c examples/library/*.c examples/*/*.cpp
    fixtures/subjects/*.c harness/python/vramlab/shrinking/*.c)
  add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
  target_link_libraries(examples PRIVATE vramlab_allocators cuda_headers)
endif()
if(VRAMLAB_TESTS AND CMOCKA_LIBRARY)
  add_subdirectory(harness/core/tests)
  add_subdirectory(harness/sim/tests)
  add_subdirectory(allocators/tests)
  add_subdirectory(harness/control/tests)
  if(NOT VRAMLAB_SANITIZE STREQUAL thread) # its targets have one thread
    add_subdirectory(harness/fuzz)
  endif()
endif()

if(VRAMLAB_SANITIZE AND VRAMLAB_TESTS) # only the Python tests use these
  set_target_properties(observe generate_calls vramlab_bindings vramlab_torch_hooks warm_pairs
    dispatcher_overhead launches PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

include(cmake/Install.cmake)

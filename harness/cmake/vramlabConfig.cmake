# find_package(vramlab): the libraries as targets, and functions that register runs, sweeps and
# checks with CTest. docs/reference/testing.md and docs/guides/allocator.md describe them.

# There is a copy of this file in the prefix's share/, and one among the package's own files.
find_program(VRAMLAB_EXECUTABLE vramlab
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../../../bin"
        "${CMAKE_CURRENT_LIST_DIR}/../../../../scripts")
execute_process(COMMAND "${VRAMLAB_EXECUTABLE}" --cmake-dir
  OUTPUT_VARIABLE _vramlab_cmake OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${_vramlab_cmake}/vramlabConfig.cmake")
  set(vramlab_FOUND FALSE)
  set(vramlab_NOT_FOUND_MESSAGE
      "the vramlab command does not run; put it on the PATH, or set VRAMLAB_EXECUTABLE")
  return()
endif()
get_filename_component(_vramlab_native "${_vramlab_cmake}" DIRECTORY)
set_property(GLOBAL PROPERTY VRAMLAB_CMAKE_DIR "${_vramlab_cmake}")

# One target for each library that has a pkg-config file: vramlab::vramlab, vramlab::allocators...
file(GLOB _vramlab_packages RELATIVE "${_vramlab_native}/pkgconfig" "${_vramlab_native}/pkgconfig/*.pc")
foreach(_vramlab_package IN LISTS _vramlab_packages)
  string(REGEX REPLACE "^vramlab-|\\.pc$" "" _vramlab_name "${_vramlab_package}")
  string(REGEX REPLACE "\\.pc$" "" _vramlab_file "${_vramlab_package}")
  string(REPLACE - _ _vramlab_file "${_vramlab_file}")
  if(NOT TARGET vramlab::${_vramlab_name})
    add_library(vramlab::${_vramlab_name} SHARED IMPORTED)
    set_target_properties(vramlab::${_vramlab_name} PROPERTIES
      IMPORTED_LOCATION "${_vramlab_native}/lib/lib${_vramlab_file}.so"
      INTERFACE_INCLUDE_DIRECTORIES "${_vramlab_native}/include")
    if(NOT _vramlab_name STREQUAL vramlab) # the machine that links may have no driver
      set_property(TARGET vramlab::${_vramlab_name} PROPERTY INTERFACE_LINK_OPTIONS
                   LINKER:--allow-shlib-undefined)
    endif()
  endif()
endforeach()

set(VRAMLAB_BACKEND auto CACHE STRING "Where tests with no BACKEND run: auto, gpu or sim")

# Parses the calling function's arguments, and sets `words` to vramlab's up to the command.
macro(_vramlab_parse function first single multiple)
  cmake_parse_arguments(PARSE_ARGV ${first} arg "SWEEP" "LIMIT;BACKEND;${single}"
                        "FAIL;OPTIONS;${multiple}")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${function}: unknown or incomplete arguments: "
                        "${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  if(arg_SWEEP AND DEFINED arg_FAIL)
    message(FATAL_ERROR "${function}: a SWEEP chooses its own faults; use OPTIONS --point")
  endif()
  if(NOT DEFINED arg_BACKEND)
    set(arg_BACKEND ${VRAMLAB_BACKEND})
  endif()
  set(words run --backend ${arg_BACKEND})
  if(arg_SWEEP)
    set(words sweep --backend ${arg_BACKEND})
  endif()
  if(DEFINED arg_LIMIT)
    list(APPEND words --limit "${arg_LIMIT}")
  endif()
  foreach(rule IN LISTS arg_FAIL)
    list(APPEND words --fail "${rule}")
  endforeach()
  list(APPEND words ${arg_OPTIONS} --)
endmacro()

function(vramlab_add_test)
  _vramlab_parse(vramlab_add_test 0 "NAME;WORKING_DIRECTORY" COMMAND)
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "vramlab_add_test: NAME and COMMAND are needed")
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 arguments) # list() would unescape semicolons
    set(arg_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()
  add_test(NAME "${arg_NAME}" COMMAND "${VRAMLAB_EXECUTABLE}" ${words} ${arg_COMMAND}
           WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
endfunction()

# CMake puts a target's launcher before every test of it, and before the listing of its tests.
function(vramlab_launch_tests target)
  _vramlab_parse(vramlab_launch_tests 1 "" "")
  get_property(folder GLOBAL PROPERTY VRAMLAB_CMAKE_DIR)
  set(property TEST_LAUNCHER)
  if(CMAKE_VERSION VERSION_LESS 3.29)
    set(property CROSSCOMPILING_EMULATOR)
  endif()
  set_property(TARGET ${target} PROPERTY ${property}
               /bin/sh "${folder}/launch-test.sh" "${VRAMLAB_EXECUTABLE}" ${words})
endfunction()

# Builds a subject's library, and registers the test NAME.check.
function(vramlab_add_subject name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COVERAGE" "KIND;BACKEND;WAIVERS;BASELINE;CERTIFICATE"
                        "SOURCES;LIBRARIES;DECLARE;CREATE_WITH;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES OR NOT arg_SOURCES)
    message(FATAL_ERROR "vramlab_add_subject: SOURCES is needed, or these are unknown or incomplete: "
                        "${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  get_property(folder GLOBAL PROPERTY VRAMLAB_CMAKE_DIR)
  add_library(${name} MODULE ${arg_SOURCES})
  target_include_directories(${name} SYSTEM PRIVATE "${folder}/../include")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(CXX IN_LIST languages)
    target_compile_features(${name} PRIVATE cxx_std_17)
  endif()
  if(CUDA IN_LIST languages)
    target_compile_features(${name} PRIVATE cuda_std_17)
  endif()
  if(arg_COVERAGE)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=--coverage>
                                           $<$<COMPILE_LANGUAGE:C,CXX>:--coverage>)
    target_link_options(${name} PRIVATE $<HOST_LINK:--coverage>)
  endif()

  if(NOT DEFINED arg_KIND)
    set(arg_KIND allocator)
  endif()
  if(NOT DEFINED arg_BACKEND)
    set(arg_BACKEND ${VRAMLAB_BACKEND})
  endif()
  set(words check ${arg_KIND} $<TARGET_FILE:${name}> --backend ${arg_BACKEND})
  foreach(input WAIVERS BASELINE)
    if(DEFINED arg_${input})
      string(TOLOWER --${input} flag)
      get_filename_component(file "${arg_${input}}" ABSOLUTE)
      list(APPEND words ${flag} "${file}")
    endif()
  endforeach()
  if(DEFINED arg_CERTIFICATE)
    list(APPEND words --certificate "${arg_CERTIFICATE}")
  elseif(arg_COVERAGE)
    list(APPEND words --lcov ${name}.info)
  endif()
  list(TRANSFORM arg_DECLARE PREPEND --declare=)
  list(TRANSFORM arg_CREATE_WITH PREPEND --option=)
  add_test(NAME ${name}.check
           COMMAND "${VRAMLAB_EXECUTABLE}" ${words} ${arg_DECLARE} ${arg_CREATE_WITH} ${arg_OPTIONS})
endfunction()

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  message(FATAL_ERROR "vramlab builds on Linux x86-64 only")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A session decides where each CUDA library comes from, so no search path is built in.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# The build tree and the wheel have one layout, which python/vramlab/machine/native.py reads.
set(VRAMLAB_INSTALL_DIR lib/vramlab/python/vramlab/_native)
if(SKBUILD)
  set(VRAMLAB_INSTALL_DIR vramlab/_native)
endif()
set(VRAMLAB_NATIVE_DIR ${PROJECT_BINARY_DIR}/native)

find_package(Threads REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${VRAMLAB_WERROR}>:-Werror>)
if(VRAMLAB_TESTS) # assert() holds the invariants in every build with tests, and is free in the rest
  add_compile_options(-UNDEBUG)
endif()
link_libraries(Threads::Threads ${CMAKE_DL_LIBS} rt) # glibc before 2.34 keeps timers in librt

# A target with the property VRAMLAB_PLAIN is loaded where a sanitizer's runtime cannot be.
set(instrumented "$<NOT:$<BOOL:$<TARGET_PROPERTY:VRAMLAB_PLAIN>>>")
if(VRAMLAB_SANITIZE)
  add_compile_options("$<${instrumented}:-fsanitize=${VRAMLAB_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options("$<${instrumented}:-fsanitize=${VRAMLAB_SANITIZE}>")
endif()
if(VRAMLAB_COVERAGE)
  # Counters go in before any inlining, so that each line is counted where it was written.
  add_compile_options(--coverage -fprofile-update=atomic $<$<C_COMPILER_ID:GNU>:-fno-early-inlining>)
  # Every process saves every counter as it ends, so there are none for what is not reported.
  add_compile_options("-fprofile-exclude-files=/(generated|cjson|kissfft|lz4|zstd|fixtures/[a-z]+)/[^/]*$|^/usr/")
  add_link_options(-fprofile-arcs) # with --coverage, LTO would leave notes beside the libraries
endif()

# Puts a target in a folder of the native directory, in the build tree and when installed.
function(vramlab_ship target folder)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${VRAMLAB_NATIVE_DIR}/${folder}
    RUNTIME_OUTPUT_DIRECTORY ${VRAMLAB_NATIVE_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${VRAMLAB_INSTALL_DIR}/${folder})
endfunction()

# A library that takes the place of `file`, and exports only names that match `patterns`.
function(vramlab_stand_in target folder file patterns)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "SYMBOL_VERSION" "")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  list(JOIN patterns "; " exported)
  file(CONFIGURE OUTPUT ${script} CONTENT "${arg_SYMBOL_VERSION} { global: ${exported}; local: *; };\n")
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LINK_DEPENDS ${script} INSTALL_RPATH "$ORIGIN")
  # Never unloaded: exit handlers and other threads may still be inside it.
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:-Bsymbolic
    LINKER:-z,nodelete LINKER:--no-as-needed LINKER:--disable-new-dtags)
  vramlab_ship(${target} ${folder})
endfunction()

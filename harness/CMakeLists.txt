add_library(public_headers INTERFACE)
target_include_directories(public_headers INTERFACE include)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(generated_files cuda_error_names.inc driver_entry_points.inc driver_stubs.c driver_twins.c
  runtime_stubs.c runtime_12_stubs.c runtime_twins.c nvml_stubs.c driver_names.c)
list(TRANSFORM generated_files PREPEND ${generated}/)
add_custom_command(OUTPUT ${generated_files}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/sim/generate.py
          ${CMAKE_C_COMPILER} ${VRAMLAB_CUDA_INCLUDE} ${VRAMLAB_NVML_INCLUDE} ${generated}
  DEPENDS sim/generate.py sim/newer_calls.txt ${VRAMLAB_CUDA_INCLUDE}/cuda.h
  VERBATIM)
add_custom_target(generated_tables DEPENDS ${generated_files})

add_library(internal_headers INTERFACE)
target_include_directories(internal_headers INTERFACE . ${generated})
target_link_libraries(internal_headers INTERFACE public_headers)
add_dependencies(internal_headers generated_tables)

include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo LANGUAGES C)

# Adds the files that match some globs.
function(add_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Adds files that sim/generate.py writes.
function(add_generated_sources target)
  list(TRANSFORM ARGN PREPEND ${generated}/ OUTPUT_VARIABLE sources)
  set_source_files_properties(${sources} PROPERTIES GENERATED ON)
  target_sources(${target} PRIVATE ${sources})
  add_dependencies(${target} generated_tables)
endfunction()

# Inlining the core into the wrappers takes a good part off the cost of each call.
function(optimise_with_core target)
  if(has_ipo AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  endif()
  # Left to itself, GCC clears each call's event with `rep stos`, which is slow to start.
  target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:-mtune=skylake>)
endfunction()

# What a client of CUDA links with here. Only the names remain in it, and they are NVIDIA's. The
# shim will not do for the driver: it leaves the calls that it does not intercept to another library.
add_library(driver_names SHARED ${generated}/driver_names.c)
add_dependencies(driver_names generated_tables)
set_target_properties(driver_names PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME libcuda.so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/link_only VRAMLAB_PLAIN ON)
add_library(cuda_driver INTERFACE)
target_link_libraries(cuda_driver INTERFACE cuda_headers driver_names)
add_library(cuda_runtime INTERFACE)
target_link_libraries(cuda_runtime INTERFACE cuda_headers runtime_13)
target_link_options(cuda_runtime INTERFACE LINKER:--allow-shlib-undefined)

add_subdirectory(base)
add_subdirectory(core)
add_subdirectory(control)
add_subdirectory(sim)
add_subdirectory(shim)
add_subdirectory(loader)
add_subdirectory(copier)
add_subdirectory(subjects)
add_subdirectory(conformance)
add_subdirectory(traces)
add_subdirectory(replay)
add_subdirectory(profile_agent)

# The plotting library that HTML reports carry.
foreach(file dygraph.min.js LICENSE)
  set(source ${PROJECT_SOURCE_DIR}/third_party/dygraphs/${file})
  configure_file(${source} ${VRAMLAB_NATIVE_DIR}/share/dygraphs/${file} COPYONLY)
  install(FILES ${source} DESTINATION ${VRAMLAB_INSTALL_DIR}/share/dygraphs)
endforeach()

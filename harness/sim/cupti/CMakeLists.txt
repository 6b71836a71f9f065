# The simulated CUPTI. It finds the simulator at run time, and works without one.
set(calls ${PROJECT_SOURCE_DIR}/harness/core/calls.def)
add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/traced_calls.inc
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate_wrappers.py ${CMAKE_C_COMPILER}
          ${VRAMLAB_CUDA_INCLUDE} ${VRAMLAB_CUPTI_INCLUDE} ${calls} generated/traced_calls.inc
  DEPENDS generate_wrappers.py ${calls}
  VERBATIM)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_target(traced_calls DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/generated/traced_calls.inc)
add_library(simulated_cupti SHARED)
add_dependencies(simulated_cupti traced_calls)
add_sources(simulated_cupti *.c)
target_include_directories(simulated_cupti PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(simulated_cupti PRIVATE internal_headers cupti_headers)
vramlab_stand_in(simulated_cupti lib libvramlab_cupti.so "cupti*;vl_cupti_*")

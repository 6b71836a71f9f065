# The simulated CUPTI. It finds the simulator at run time, and works without one.
set(simulated ${PROJECT_SOURCE_DIR}/harness/sim/cupti)
set(calls ${PROJECT_SOURCE_DIR}/harness/core/calls.def)
add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/traced_calls.inc
  COMMAND ${Python_EXECUTABLE} ${simulated}/generate_wrappers.py ${CMAKE_C_COMPILER}
          ${VRAMLAB_CUDA_INCLUDE} ${VRAMLAB_CUPTI_INCLUDE} ${calls} generated/traced_calls.inc
  DEPENDS ${simulated}/generate_wrappers.py ${calls}
  VERBATIM)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_target(traced_calls DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/generated/traced_calls.inc)
add_library(simulated_cupti SHARED)
add_dependencies(simulated_cupti traced_calls)
add_sources(simulated_cupti ${simulated}/*.c)
target_include_directories(simulated_cupti PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(simulated_cupti PRIVATE internal_headers cupti_headers)
vramlab_stand_in(simulated_cupti lib libvramlab_cupti.so "cupti*;vl_cupti_*")

# It has a profiler of its own, so that a program may link with any version of the library.
add_library(profile_agent MODULE agent.c endings.c)
target_link_libraries(profile_agent PRIVATE profiler internal_headers cuda_headers shim model)
vramlab_stand_in(profile_agent lib libvramlab_agent.so
  "vl_agent_start;_exit;_Exit;InitializeInjectionNvtx2")

add_suite(vramlab-case-profiler ../conformance/tables/*.c ../conformance/profiler/*.c)
target_link_libraries(vramlab-case-profiler PRIVATE simulated_cupti cupti_headers)
set_target_properties(vramlab-case-profiler PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")

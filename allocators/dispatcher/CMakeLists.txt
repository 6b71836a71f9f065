target_sources(vramlab_allocators PRIVATE adapter_only.c blocks.c copies.c lifecycle.c pinning.c
  workspace.c)

add_library(subject_dispatcher MODULE subject.c)
target_link_libraries(subject_dispatcher PRIVATE vramlab_allocators)
set_target_properties(subject_dispatcher PROPERTIES PREFIX "" OUTPUT_NAME dispatcher
  INSTALL_RPATH "$ORIGIN/../../lib")
vramlab_ship(subject_dispatcher subjects/dispatcher)

if(NOT SKBUILD) # for scripts/bench
  add_library(idle_adapter MODULE tests/idle_adapter.c)
  target_link_libraries(idle_adapter PRIVATE public_headers)
  add_executable(dispatcher_overhead tests/overhead.c)
  target_link_libraries(dispatcher_overhead PRIVATE vramlab_allocators cuda_runtime)
  set_target_properties(idle_adapter dispatcher_overhead PROPERTIES INSTALL_RPATH "$ORIGIN/../native/lib"
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endif()

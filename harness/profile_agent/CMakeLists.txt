# It has a profiler of its own, so that a program may link with any version of the library.
add_library(profile_agent MODULE agent.c endings.c)
target_link_libraries(profile_agent PRIVATE profiler internal_headers cuda_headers shim model)
vramlab_stand_in(profile_agent lib libvramlab_agent.so
  "vl_agent_start;_exit;_Exit;InitializeInjectionNvtx2")

add_executable(vramlab-replay runner.c soundness.c)
target_link_libraries(vramlab-replay PRIVATE subject_loading cuda_headers shim model)
vramlab_ship(vramlab-replay bin)

# The front, for both back ends.
add_library(shim SHARED frameworks/python_hooks.c)
add_sources(shim *.c)
target_link_libraries(shim PRIVATE core cuda_headers model)
optimise_with_core(shim)
# Preloading the shared unwinder would put this machine's in the place of a newer one.
target_link_options(shim PRIVATE -static-libgcc)
set(starts_a_child "exec[lv]*;fexecve;posix_spawn;posix_spawnp;system;popen")
vramlab_stand_in(shim front libcuda.so.1
  "cu[A-Z]*;vl_*;sigaction;signal;__sysv_signal;_exit;_Exit;${starts_a_child}")

add_subdirectory(nvml)
add_subdirectory(frameworks)

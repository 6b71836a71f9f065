add_library(nvml_shim SHARED)
add_sources(nvml_shim *.c)
target_link_libraries(nvml_shim PRIVATE base shim nvml_model)
vramlab_stand_in(nvml_shim front libnvidia-ml.so.1 "nvml*")

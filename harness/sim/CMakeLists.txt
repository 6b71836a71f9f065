add_subdirectory(model)
add_subdirectory(runtime)
add_subdirectory(nvml)
add_subdirectory(cupti)

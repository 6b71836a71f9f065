# In a session, the name libvramlab_driver.so leads to this or to the real driver.
add_library(model SHARED ../../core/cuda_errors.c)
add_sources(model *.c)
add_generated_sources(model driver_stubs.c driver_twins.c)
target_link_libraries(model PRIVATE base cuda_headers)
vramlab_stand_in(model sim libvramlab_driver.so "cu[A-Z]*;vl_model_*")

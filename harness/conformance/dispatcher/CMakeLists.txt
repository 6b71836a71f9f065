add_suite(vramlab-case-dispatcher case_framework *.c)

# The dispatcher's suite makes its adapters out of this one, and they call back into it.
target_sources(vramlab-case-dispatcher PRIVATE logging/adapter.c)
set_target_properties(vramlab-case-dispatcher PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET hidden)
add_library(vramlab_logging_adapter MODULE logging/adapter.c)
target_compile_definitions(vramlab_logging_adapter PRIVATE AS_LIBRARY)
target_compile_options(vramlab_logging_adapter PRIVATE -fplt)
target_link_libraries(vramlab_logging_adapter PRIVATE public_headers)
target_link_options(vramlab_logging_adapter PRIVATE LINKER:-z,lazy) # or no dispatcher could bind late
set_target_properties(vramlab_logging_adapter PROPERTIES VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_logging_adapter lib)

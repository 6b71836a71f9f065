# A suite that defines its own way to open a subject and list cases is linked with no other.
add_library(conformance STATIC)
add_sources(conformance *.c search/*.c)
target_include_directories(conformance PUBLIC ${PROJECT_SOURCE_DIR}/allocators/include)
target_link_libraries(conformance PUBLIC subject_loading cuda_headers shim model)
set_target_properties(conformance PROPERTIES C_VISIBILITY_PRESET hidden)

function(add_suite program)
  add_executable(${program} runner.c)
  if(ARGN)
    add_sources(${program} ${ARGN})
  endif()
  target_link_libraries(${program} PRIVATE conformance)
  vramlab_ship(${program} bin)
endfunction()

function(add_table_suite kind)
  add_suite(vramlab-case-${kind} tables/*.c ${kind}/*.c ${kind}/*.cpp)
endfunction()

add_suite(vramlab-case)
add_suite(vramlab-case-adapter adapter/*.c)
add_table_suite(dispatcher)
add_table_suite(executable)
add_table_suite(profiler)
target_link_libraries(vramlab-case-profiler PRIVATE simulated_cupti cupti_headers)
set_target_properties(vramlab-case-profiler PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")

# The dispatcher's suite makes its adapters out of this one, and they call back into it.
target_sources(vramlab-case-dispatcher PRIVATE dispatcher/logging/adapter.c)
set_target_properties(vramlab-case-dispatcher PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET hidden)
add_library(vramlab_logging_adapter MODULE dispatcher/logging/adapter.c)
target_compile_definitions(vramlab_logging_adapter PRIVATE AS_LIBRARY)
target_compile_options(vramlab_logging_adapter PRIVATE -fplt)
target_link_libraries(vramlab_logging_adapter PRIVATE public_headers)
target_link_options(vramlab_logging_adapter PRIVATE LINKER:-z,lazy) # or no dispatcher could bind late
set_target_properties(vramlab_logging_adapter PROPERTIES VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_logging_adapter lib)

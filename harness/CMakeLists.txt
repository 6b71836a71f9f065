add_library(public_headers INTERFACE)
target_include_directories(public_headers INTERFACE include)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(generated_files cuda_error_names.inc driver_entry_points.inc driver_stubs.c driver_twins.c
  runtime_stubs.c runtime_12_stubs.c runtime_twins.c nvml_stubs.c driver_names.c)
list(TRANSFORM generated_files PREPEND ${generated}/)
add_custom_command(OUTPUT ${generated_files}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/sim/generate.py
          ${CMAKE_C_COMPILER} ${VRAMLAB_CUDA_INCLUDE} ${VRAMLAB_NVML_INCLUDE} ${generated}
  DEPENDS sim/generate.py ${VRAMLAB_CUDA_INCLUDE}/cuda.h
  VERBATIM)
add_custom_target(generated_tables DEPENDS ${generated_files})

add_library(internal_headers INTERFACE)
target_include_directories(internal_headers INTERFACE . ${generated})
target_link_libraries(internal_headers INTERFACE public_headers)
add_dependencies(internal_headers generated_tables)

function(add_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# The core, and the copy of it through which Python sets up a session.
add_library(core OBJECT)
add_sources(core core/*.c)
target_link_libraries(core PUBLIC internal_headers)
set_target_properties(core PROPERTIES C_VISIBILITY_PRESET hidden)

add_library(vramlab_session MODULE)
if(VRAMLAB_SANITIZE) # which Python could not load
  add_sources(vramlab_session core/*.c)
  target_link_libraries(vramlab_session PRIVATE internal_headers)
  set_target_properties(vramlab_session PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
else()
  target_link_libraries(vramlab_session PRIVATE core)
endif()
vramlab_ship(vramlab_session lib)

add_library(vramlab SHARED control/control.c control/testing.c)
target_link_libraries(vramlab PUBLIC public_headers)
set_target_properties(vramlab PROPERTIES C_VISIBILITY_PRESET hidden)
vramlab_ship(vramlab lib)

# The simulator. In a session, the name libvramlab_driver.so leads to this or to the real driver.
add_library(model SHARED ${generated}/driver_stubs.c ${generated}/driver_twins.c
  core/cuda_errors.c core/elf_file.c core/text.c)
add_sources(model sim/model/*.c)
target_link_libraries(model PRIVATE internal_headers cuda_headers)
vramlab_stand_in(model sim libvramlab_driver.so "cu[A-Z]*;vl_model_*")

# The front, for both back ends.
add_library(shim SHARED)
add_sources(shim shim/*.c)
target_link_libraries(shim PRIVATE core cuda_headers model)
# Left to itself, GCC clears each call's event with `rep stos`, which is slow to start.
target_compile_options(shim PRIVATE $<$<C_COMPILER_ID:GNU>:-mtune=skylake>)
target_compile_options(core PRIVATE $<$<C_COMPILER_ID:GNU>:-mtune=skylake>)
# Preloading the shared unwinder would put this machine's in the place of a newer one.
target_link_options(shim PRIVATE -static-libgcc)
vramlab_stand_in(shim front libcuda.so.1 "cu[A-Z]*;vl_*")

# Inlining the core into the wrappers takes a good part off the cost of each call.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo LANGUAGES C)
if(has_ipo AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  set_target_properties(core shim vramlab_session PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()

foreach(major 12 13)
  add_library(runtime_${major} SHARED ${generated}/runtime_stubs.c ${generated}/runtime_twins.c)
  add_sources(runtime_${major} sim/runtime/*.c)
  target_compile_definitions(runtime_${major} PRIVATE RUNTIME_MAJOR=${major})
  target_link_libraries(runtime_${major} PRIVATE internal_headers cuda_headers shim model)
  vramlab_stand_in(runtime_${major} sim libcudart.so.${major} "cuda*;__cuda*"
    SYMBOL_VERSION libcudart.so.${major})
endforeach()
target_sources(runtime_12 PRIVATE ${generated}/runtime_12_stubs.c)

add_library(nvml_model SHARED sim/nvml.c ${generated}/nvml_stubs.c)
target_link_libraries(nvml_model PRIVATE internal_headers shim model)
vramlab_stand_in(nvml_model sim libvramlab_nvml_driver.so "nvml*")

add_library(nvml_shim SHARED shim/nvml/memory_info.c)
target_link_libraries(nvml_shim PRIVATE internal_headers shim nvml_model)
vramlab_stand_in(nvml_shim front libnvidia-ml.so.1 "nvml*")

# Loaded into PyTorch's process, where the shim is already. It is C++ for PyTorch's exceptions.
add_library(vramlab_torch_hooks MODULE shim/pytorch/hooks.cpp core/elf_file.c)
target_link_libraries(vramlab_torch_hooks PRIVATE internal_headers)
set_target_properties(vramlab_torch_hooks PROPERTIES
  C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_torch_hooks lib)

add_library(vramlab_audit MODULE core/elf_file.c)
add_sources(vramlab_audit loader/*.c)
target_link_libraries(vramlab_audit PRIVATE internal_headers)
set_target_properties(vramlab_audit PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_audit front)

# What a client of CUDA links with here. Only the names remain in it, and they are NVIDIA's. The
# shim will not do for the driver: it leaves the calls that it does not intercept to another library.
add_library(driver_names SHARED ${generated}/driver_names.c)
add_dependencies(driver_names generated_tables)
set_target_properties(driver_names PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME libcuda.so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/link_only VRAMLAB_PLAIN ON)
add_library(cuda_driver INTERFACE)
target_link_libraries(cuda_driver INTERFACE cuda_headers driver_names)
add_library(cuda_runtime INTERFACE)
target_link_libraries(cuda_runtime INTERFACE cuda_headers runtime_13)
target_link_options(cuda_runtime INTERFACE LINKER:--allow-shlib-undefined)

# A suite that defines its own way to open a subject and list cases is linked with no other.
add_library(conformance STATIC core/elf_file.c core/text.c)
add_sources(conformance conformance/*.c conformance/search/*.c conformance/*.cpp)
target_include_directories(conformance PUBLIC ${PROJECT_SOURCE_DIR}/allocators/include)
target_link_libraries(conformance PUBLIC internal_headers cuda_headers shim model)
set_target_properties(conformance PROPERTIES C_VISIBILITY_PRESET hidden)

function(add_suite program)
  add_executable(${program} ${PROJECT_SOURCE_DIR}/harness/conformance/runner.c)
  if(ARGN)
    add_sources(${program} ${ARGN})
  endif()
  target_link_libraries(${program} PRIVATE conformance)
  vramlab_ship(${program} bin)
endfunction()

function(add_table_suite kind)
  add_suite(vramlab-case-${kind} conformance/tables/*.c conformance/${kind}/*.c conformance/${kind}/*.cpp)
endfunction()

add_suite(vramlab-case)
add_suite(vramlab-case-adapter conformance/adapter/*.c)
add_table_suite(dispatcher)
add_table_suite(executable)

# The dispatcher's suite makes its adapters out of this one, and they call back into it.
target_sources(vramlab-case-dispatcher PRIVATE conformance/dispatcher/logging/adapter.c)
set_target_properties(vramlab-case-dispatcher PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET hidden)
add_library(vramlab_logging_adapter MODULE conformance/dispatcher/logging/adapter.c)
target_compile_definitions(vramlab_logging_adapter PRIVATE AS_LIBRARY)
target_compile_options(vramlab_logging_adapter PRIVATE -fplt)
target_link_libraries(vramlab_logging_adapter PRIVATE public_headers)
target_link_options(vramlab_logging_adapter PRIVATE LINKER:-z,lazy) # or no dispatcher could bind late
set_target_properties(vramlab_logging_adapter PROPERTIES VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_logging_adapter lib)

# The plotting library that HTML reports carry.
foreach(file dygraph.min.js LICENSE)
  set(source ${PROJECT_SOURCE_DIR}/third_party/dygraphs/${file})
  configure_file(${source} ${VRAMLAB_NATIVE_DIR}/share/dygraphs/${file} COPYONLY)
  install(FILES ${source} DESTINATION ${VRAMLAB_INSTALL_DIR}/share/dygraphs)
endforeach()

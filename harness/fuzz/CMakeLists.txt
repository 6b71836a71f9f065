# With libFuzzer, a target searches. Without it, a target is a test that runs its kept inputs.
add_library(fuzzing OBJECT target.c)
target_link_libraries(fuzzing PUBLIC internal_headers cuda_headers)
target_include_directories(fuzzing PUBLIC ${PROJECT_SOURCE_DIR})
if(VRAMLAB_SANITIZE MATCHES fuzzer)
  target_link_options(fuzzing INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzzing PRIVATE kept_inputs.c)
endif()

add_custom_target(fuzzers DEPENDS vramlab_session vramlab_traces) # Python's targets load these

function(add_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK")
  add_executable(fuzz_${name} targets/${name}.c ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(fuzz_${name} PRIVATE fuzzing ${arg_LINK})
  add_dependencies(fuzzers fuzz_${name})
  file(GLOB inputs CONFIGURE_DEPENDS inputs/${name}/*)
  add_test(NAME fuzz.${name} COMMAND fuzz_${name} ${inputs})
endfunction()

get_target_property(trace_sources vramlab_traces SOURCES)
add_library(fuzzed_parsers STATIC ../core/capture.c ../core/cuda_errors.c ../core/points.c
  ../core/machine.c ../core/rule.c ../core/session.c
  ../sim/model/visible_cards.c
  ../sim/runtime/kernel_name.c ${trace_sources})
target_link_libraries(fuzzed_parsers PUBLIC subject_loading PRIVATE cuda_headers)
foreach(name capture_events columns elf pickle rule words)
  add_fuzz_target(${name} LINK fuzzed_parsers)
endforeach()

add_fuzz_target(module LINK kernel_objects decompressors)

# The harness's vl_report() stands in for the allocators' own, whose file needs CUDA.
add_fuzz_target(options ${PROJECT_SOURCE_DIR}/allocators/support/options.c LINK fuzzed_parsers)
set(plan_sources json layout layout_thunks output_info plan_file support)
list(TRANSFORM plan_sources REPLACE .+ ${PROJECT_SOURCE_DIR}/allocators/executable/\\0.c)
add_fuzz_target(plan ${plan_sources} LINK cjson)
foreach(name options plan)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/allocators
    ${PROJECT_SOURCE_DIR}/allocators/include)
endforeach()

foreach(name cupti_records journal)
  add_fuzz_target(${name} LINK profiler cupti_headers)
endforeach()

# These run inside a session, so that a sanitizer build covers the shim and the simulator too.
function(add_session_test name)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/launch.py ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300
    ENVIRONMENT "VRAMLAB_NATIVE=${VRAMLAB_NATIVE_DIR};TSAN_OPTIONS=halt_on_error=1")
endfunction()

add_executable(test_model test_model.c)
target_link_libraries(test_model PRIVATE internal_headers cuda_runtime cuda_driver vramlab ${CMOCKA_LIBRARY})
set_target_properties(test_model PROPERTIES INSTALL_RPATH ${VRAMLAB_NATIVE_DIR}/lib)

add_session_test(sim.test_model run --backend sim --devices 2 --fail-on leak -- $<TARGET_FILE:test_model>)
add_executable(test_values test_values.c)
target_link_libraries(test_values PRIVATE internal_headers cuda_runtime shim model vramlab ${CMOCKA_LIBRARY})
set_target_properties(test_values PROPERTIES INSTALL_RPATH ${VRAMLAB_NATIVE_DIR}/lib)

add_session_test(sim.test_values run --backend sim --fail-on leak -- $<TARGET_FILE:test_values>)
add_session_test(sim.holds run --backend sim -- $<TARGET_FILE:holds>)
# The Python tests check every subject in full. These put a case of each kind, and the deepest stack
# of allocators, under the sanitizers.
if(VRAMLAB_SANITIZE)
  set(cases alloc.fail.no_leak alloc.thread.cross_free alloc.stream.destroyed alloc.record.defers
    alloc.capture.* alloc.exit.* alloc.limit.* facade.*)
  list(TRANSFORM cases PREPEND --case=)
  add_session_test(conformance.facade check allocator facade --backend sim --timeout 200 ${cases})
  add_session_test(conformance.parts check allocator --backend sim --timeout 200
    --case=checked.* --case=tls.* --case=retry.* --case=alloc.pinned.free_call)
endif()
if(VRAMLAB_SANITIZE)
  add_session_test(conformance.dispatcher check dispatcher --backend sim --timeout 200)
  add_session_test(conformance.adapter check adapter --backend sim --timeout 200
    --case=adapter.[dpe]* --case=*.fail.reported --case=*.record.defers)
endif()

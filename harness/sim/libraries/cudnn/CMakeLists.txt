add_library_stand_in(cudnn MAJORS 9 NOT_SUPPORTED 3000
  PARTS adv cnn engines_precompiled engines_runtime_compiled engines_tensor_ir ext graph heuristic ops)

# The helper, in which the program's own cuDNN ranks engines. It is linked to its two cuBLASLts, so
# that cuDNN finds them loaded.
add_executable(cudnn_heuristics helper/heuristics.c)
set_target_properties(cudnn_heuristics PROPERTIES OUTPUT_NAME heuristics INSTALL_RPATH "$ORIGIN")
target_link_libraries(cudnn_heuristics PRIVATE ${CMAKE_DL_LIBS})
target_link_options(cudnn_heuristics PRIVATE LINKER:--no-as-needed)
vramlab_ship(cudnn_heuristics sim/cudnn)
add_dependencies(cudnn_9 cudnn_heuristics)
set(majors 12 13)
set(minors 9 1)
foreach(major minor IN ZIP_LISTS majors minors)
  add_library(cudnn_cublaslt_${major} SHARED helper/cublaslt.c)
  target_compile_definitions(cudnn_cublaslt_${major} PRIVATE MAJOR=${major} MINOR=${minor})
  vramlab_stand_in(cudnn_cublaslt_${major} sim/cudnn libcublasLt.so.${major} "cublasLt*")
  target_link_libraries(cudnn_heuristics PRIVATE cudnn_cublaslt_${major})
endforeach()

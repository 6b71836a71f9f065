add_library_stand_in(cudnn MAJORS 9 NOT_SUPPORTED 3000
  PARTS adv cnn engines_precompiled engines_runtime_compiled engines_tensor_ir ext graph heuristic ops)

# The helper, in which the program's own cuDNN ranks engines. It is linked to a driver with no
# devices and to a cuBLASLt of each version, so that cuDNN finds those loaded.
add_executable(cudnn_heuristics helper/heuristics.c)
set_target_properties(cudnn_heuristics PROPERTIES OUTPUT_NAME heuristics INSTALL_RPATH "$ORIGIN")
target_link_libraries(cudnn_heuristics PRIVATE ${CMAKE_DL_LIBS})
target_link_options(cudnn_heuristics PRIVATE LINKER:--no-as-needed LINKER:--disable-new-dtags)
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

# cuDNN offers engines that it compiles at run time only if the driver has the functions that would
# load them. It calls none of them here. Without cuGetProcAddress, its runtime never starts.
file(READ ${VRAMLAB_CUDA_INCLUDE}/cuda.h header)
string(REGEX MATCHALL "CUDAAPI[ \n]+cu[A-Za-z0-9_]+|cu[A-Za-z0-9]+_v[0-9]" functions "${header}")
list(TRANSFORM functions REPLACE "CUDAAPI[ \n]+" "")
list(FILTER functions EXCLUDE REGEX "^cuGet(ProcAddress|ExportTable)")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE ".+" "NO_DEVICE(\\0)")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT generated/driver_functions.inc CONTENT "${functions}\n")
add_library(cudnn_driver SHARED helper/driver.c)
target_include_directories(cudnn_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
vramlab_stand_in(cudnn_driver sim/cudnn libcuda.so.1 "cu*")
target_link_libraries(cudnn_heuristics PRIVATE cudnn_driver)

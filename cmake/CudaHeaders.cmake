# Finds NVIDIA's CUDA 13 headers, in a toolkit or else in its Python packages. Nothing of NVIDIA's is
# linked. Defines the targets `cuda_headers` and `cupti_headers`, which has NVTX's too.

function(find_headers variable header)
  if(NOT EXISTS "${${variable}}/${header}")
    execute_process(
      COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/cuda_headers.py ${ARGN}
      OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT found)
      message(FATAL_ERROR "CUDA 13's ${header} was not found. Set CUDA_HOME to a toolkit, or run: "
                          "pip install -r ${PROJECT_SOURCE_DIR}/scripts/requirements-headers.txt")
    endif()
    set(${variable} "${found}" CACHE PATH "The directory that holds ${header}" FORCE)
  endif()
  message(STATUS "${header}: ${${variable}}")
endfunction()

find_headers(VRAMLAB_CUDA_INCLUDE cuda.h)
find_headers(VRAMLAB_NVML_INCLUDE nvml.h nvml.h)
find_headers(VRAMLAB_CUPTI_INCLUDE cupti_version.h cupti_version.h)
find_headers(VRAMLAB_NVTX_INCLUDE nvtx3/nvToolsExt.h nvtx3/nvToolsExt.h)

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${VRAMLAB_CUDA_INCLUDE})
target_compile_definitions(cuda_headers INTERFACE CUDA_ENABLE_DEPRECATED)

add_library(cupti_headers INTERFACE)
target_include_directories(cupti_headers SYSTEM INTERFACE
  ${VRAMLAB_CUDA_INCLUDE} ${VRAMLAB_CUPTI_INCLUDE} ${VRAMLAB_NVTX_INCLUDE})
target_link_libraries(cupti_headers INTERFACE cuda_headers)

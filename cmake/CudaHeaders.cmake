# Finds NVIDIA's CUDA 13 headers, in a toolkit or else in its Python packages. Nothing of NVIDIA's is
# linked. Defines the target `cuda_headers`.

execute_process(
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/cuda_headers.py
  OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
set(VRAMLAB_CUDA_INCLUDE "${found}" CACHE PATH "The directory that holds cuda.h")
if(NOT EXISTS "${VRAMLAB_CUDA_INCLUDE}/cuda.h")
  unset(VRAMLAB_CUDA_INCLUDE CACHE)
  message(FATAL_ERROR "No CUDA 13 headers were found. Set CUDA_HOME to a toolkit, or run: "
                      "pip install -r ${PROJECT_SOURCE_DIR}/scripts/requirements-headers.txt")
endif()
message(STATUS "CUDA headers: ${VRAMLAB_CUDA_INCLUDE}")

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${VRAMLAB_CUDA_INCLUDE})
target_compile_definitions(cuda_headers INTERFACE CUDA_ENABLE_DEPRECATED)

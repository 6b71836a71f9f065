# Reads modules' images and runs their PTX. The model loads it when a program first needs it.
set(third_party ${PROJECT_SOURCE_DIR}/third_party)
add_library(decompressors OBJECT ${third_party}/zstd/zstddeclib.c ${third_party}/lz4/lz4.c)
target_include_directories(decompressors SYSTEM PUBLIC ${third_party}/zstd ${third_party}/lz4)
target_compile_definitions(decompressors PRIVATE DYNAMIC_BMI2=0 HUF_FORCE_DECOMPRESS_X1
  ZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT ZSTDLIB_VISIBLE= ZSTDERRORLIB_VISIBILITY= LZ4LIB_VISIBILITY=
  LZ4_FORCE_INLINE=static) # the last, since its compressors would take most of the time to build
target_compile_options(decompressors PRIVATE -w -g0)
foreach(name lz4 zstd)
  install(FILES ${third_party}/${name}/LICENSE DESTINATION ${VRAMLAB_INSTALL_DIR}/licenses RENAME ${name}.txt)
endforeach()

add_library(kernel_objects OBJECT)
add_sources(kernel_objects *.c images/*.c ptx/*.c engine/*.c)
target_link_libraries(kernel_objects PUBLIC internal_headers decompressors m)
# Registers are read as whichever type an instruction names, and each operation rounds by itself.
file(GLOB engine CONFIGURE_DEPENDS engine/*.c)
set_source_files_properties(${engine} PROPERTIES COMPILE_OPTIONS
  "-mavx2;-mfma;-mf16c;-mbmi;-mbmi2;-mlzcnt;-mtune=skylake;-ffp-contract=off;-fno-math-errno;-fno-trapping-math;-fno-strict-aliasing")
set_property(SOURCE engine/vector_forms.c engine/matrices.c APPEND PROPERTY COMPILE_OPTIONS
  $<$<NOT:$<CONFIG:Debug>>:-O3>)
set_property(SOURCE engine/floats.c engine/conversions.c APPEND PROPERTY COMPILE_OPTIONS -frounding-math)
set_target_properties(decompressors kernel_objects PROPERTIES C_VISIBILITY_PRESET hidden)

add_library(vramlab_kernels MODULE)
target_link_libraries(vramlab_kernels PRIVATE kernel_objects decompressors)
vramlab_ship(vramlab_kernels lib)
add_dependencies(model vramlab_kernels)

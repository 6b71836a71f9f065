add_library_stand_in(cublasLt MAJORS 12 13 NOT_SUPPORTED 15 SOURCES ../cublas/identity.c)

add_library_stand_in(cublas MAJORS 12 13 NOT_SUPPORTED 15)

add_library_stand_in(cufft MAJORS 11 12 NOT_SUPPORTED 16)

add_library_stand_in(curand MAJORS 10 NOT_SUPPORTED 999)

add_library_stand_in(cusolver MAJORS 11 12 NOT_SUPPORTED 9)

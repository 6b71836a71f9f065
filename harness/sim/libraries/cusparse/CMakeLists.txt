add_library_stand_in(cusparse MAJORS 12 NOT_SUPPORTED 10)

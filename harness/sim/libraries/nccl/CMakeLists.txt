add_library_stand_in(nccl MAJORS 2 NOT_SUPPORTED 5 UNVERSIONED)

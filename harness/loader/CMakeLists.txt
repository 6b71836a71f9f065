add_library(vramlab_audit MODULE)
add_sources(vramlab_audit *.c)
target_link_libraries(vramlab_audit PRIVATE base_plain)
set_target_properties(vramlab_audit PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_audit front)

# Python reads the table that the loader includes.
configure_file(../interfaces/stand_ins.def ${VRAMLAB_NATIVE_DIR}/share/stand_ins.def COPYONLY)
install(FILES ../interfaces/stand_ins.def DESTINATION ${VRAMLAB_INSTALL_DIR}/share)

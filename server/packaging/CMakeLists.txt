# `cmake --install` installs the component "program". The .deb adds "settings", and the tarball "libraries".
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

install(TARGETS pond)
install(FILES pond.service DESTINATION lib/systemd/system)
install(FILES pond.conf DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/proto TYPE DOC PATTERN vectors EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/docker/nginx.conf DESTINATION ${CMAKE_INSTALL_DOCDIR}/docker)

# The generated man page is removed afterwards, or `sudo cmake --install` would leave a root-owned file in build/.
set(man_page ${CMAKE_CURRENT_BINARY_DIR}/pond.1.gz)
install(CODE "
  execute_process(COMMAND [[$<TARGET_FILE:pond>]] --man COMMAND gzip -9n OUTPUT_FILE [[${man_page}]]
                  COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(CODE "file(REMOVE [[${man_page}]])")

# Only root may read it, since it can hold the operator's token and Redis's password.
install(FILES pond.conf DESTINATION /etc/pond PERMISSIONS OWNER_READ OWNER_WRITE COMPONENT settings EXCLUDE_FROM_ALL)

# RPATH, unlike RUNPATH, also applies to transitive dependencies.
set_target_properties(pond PROPERTIES INSTALL_RPATH $ORIGIN/../lib/pond INSTALL_RPATH_USE_LINK_PATH ON)
target_link_options(pond PRIVATE LINKER:--disable-new-dtags)
install(CODE "set(program [[$<TARGET_FILE:pond>]])" COMPONENT libraries EXCLUDE_FROM_ALL)
install(SCRIPT libraries.cmake COMPONENT libraries EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/components.cmake)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME pond-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The pond maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "server for shared ripple ponds")
set(CPACK_PACKAGE_DESCRIPTION "pond simulates rippling water and streams it to browsers, as a shared pond or a
wall of screens. It also replays recordings and load-tests servers.")
set(CPACK_STRIP_FILES ON)

set(debian ${CMAKE_CURRENT_SOURCE_DIR}/debian)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS ffmpeg)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)

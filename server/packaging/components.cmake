# CPack reads this once for each generator.
if(CPACK_GENERATOR STREQUAL DEB)
  set(extra_component settings)
else()
  set(extra_component libraries)
endif()
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_directory)
set(CPACK_INSTALL_CMAKE_PROJECTS ${build_directory} pond program / ${build_directory} pond ${extra_component} /)

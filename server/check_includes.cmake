# Checks every #include in server/ against the module graph in CMakeLists.txt. All modules share one include path, so
# the compiler does not. A module may include its own headers and those of its direct and indirect dependencies.
# Usage: cmake -P server/check_includes.cmake
cmake_minimum_required(VERSION 3.25)
set(root ${CMAKE_CURRENT_LIST_DIR})

file(READ ${root}/CMakeLists.txt build_script)
string(REGEX MATCHALL "\npond_module\\([^)]+" declarations "${build_script}")
string(REGEX MATCH "\ntarget_link_libraries\\(pond ([^)]+)" _ "${build_script}")
list(APPEND declarations "(cli ${CMAKE_MATCH_1}")

set(allowed_assets assets)
foreach(declaration IN LISTS declarations)
  string(REGEX MATCH "\\(([a-z_]+)(.*)" _ "${declaration}")
  set(module ${CMAKE_MATCH_1})
  string(REGEX MATCHALL "pond_[a-z_]+" dependencies "${CMAKE_MATCH_2}")
  list(TRANSFORM dependencies REPLACE "^pond_" "")
  set(allowed_${module} ${module})
  foreach(dependency IN LISTS dependencies)
    # Requiring this order rules out cycles.
    if(NOT DEFINED allowed_${dependency})
      message(SEND_ERROR "module ${module} depends on ${dependency}, which must be declared before it")
    endif()
    list(APPEND allowed_${module} ${allowed_${dependency}})
  endforeach()
endforeach()

file(GLOB_RECURSE sources RELATIVE ${root} ${root}/*.cpp ${root}/*.hpp)
if(NOT sources)
  message(FATAL_ERROR "found no .cpp or .hpp file in ${root}")
endif()
set(include_pattern "^[ \t]*#[ \t]*include[ \t]*[\"<]([^/\">]+)/([^\">]+)")
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^/]+" module ${source})
  file(STRINGS ${root}/${source} includes REGEX "${include_pattern}")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "${include_pattern}" _ "${include}")
    if(IS_DIRECTORY ${root}/${CMAKE_MATCH_1} AND NOT CMAKE_MATCH_1 IN_LIST allowed_${module})
      message(SEND_ERROR "server/${source} includes ${CMAKE_MATCH_1}/${CMAKE_MATCH_2}, but ${module} does not depend "
                         "on ${CMAKE_MATCH_1} in server/CMakeLists.txt")
    endif()
  endforeach()
endforeach()

# pond_assets: the web client, bundled by esbuild and embedded as C++ string literals.

find_program(ESBUILD esbuild REQUIRED)

set(client ${PROJECT_SOURCE_DIR}/client-web)
set(looks ${PROJECT_SOURCE_DIR}/proto/looks.json)
file(GLOB_RECURSE client_files CONFIGURE_DEPENDS
     ${client}/*.html ${client}/*.js ${client}/*.css ${client}/*.svg ${client}/*.jsonl)

# The file list is part of the command, so that deleting a file also causes a rebuild.
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded.cpp -DVERSION=${PROJECT_VERSION} -DESBUILD=${ESBUILD} -DCLIENT=${client}
          "-DCLIENT_FILES=${client_files}" -DLOOKS=${looks} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${client_files} ${looks} embed.cmake
  COMMENT "Bundling and embedding the web client"
  VERBATIM)

add_library(pond_assets STATIC embedded.cpp)
target_include_directories(pond_assets PUBLIC ${PROJECT_SOURCE_DIR}/server)
target_compile_options(pond_assets PRIVATE -Wno-overlength-strings)

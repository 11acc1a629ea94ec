# Bundles CLIENT_FILES, which are in the directory CLIENT, with ESBUILD. Then writes OUTPUT, a C++ source file that
# embeds the result and LOOKS. VERSION is included in the digest. Intermediate files go to ./web.

# esbuild writes source paths into its output. It runs on a copy, so that the digest is the same in any build directory.
set(work ${CMAKE_CURRENT_BINARY_DIR}/web)
set(served ${work}/assets)
file(REMOVE_RECURSE ${work})
file(COPY ${LOOKS} DESTINATION ${served})
foreach(file IN LISTS CLIENT_FILES)
  file(RELATIVE_PATH path ${CLIENT} ${file})
  if(path MATCHES "\\.(js|css)$")
    configure_file(${file} ${work}/client-web/${path} COPYONLY)
  elseif(path MATCHES "\\.html$")
    file(COPY ${file} DESTINATION ${served})
  else()
    configure_file(${file} ${served}/${path} COPYONLY)
  endif()
endforeach()

# pages/NAME/main.js becomes NAME.js, and main.css becomes NAME.css.
# Syntax is not minified, so that esbuild does not rewrite CSS values that it only partly understands.
file(GLOB entry_points RELATIVE ${work} ${work}/client-web/pages/*/main.*)
execute_process(
  COMMAND ${ESBUILD} ${entry_points} --bundle --format=esm --target=es2022 --charset=utf8 --sourcemap
          --minify-whitespace --minify-identifiers
          --outbase=client-web/pages --entry-names=[dir] --outdir=assets --log-level=warning
  WORKING_DIRECTORY ${work}
  COMMAND_ERROR_IS_FATAL ANY)

file(GLOB_RECURSE paths RELATIVE ${served} ${served}/*)
foreach(path IN LISTS paths)
  file(READ ${served}/${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "    Asset{\"${path}\", \"${bytes}\"sv},\n")
endforeach()

string(SHA256 digest "${VERSION} ${entries}")
string(SUBSTRING ${digest} 0 16 digest)

file(WRITE ${OUTPUT} "#include <array>

#include \"assets/assets.hpp\"

std::span<const pond::Asset> pond::list_assets() {
  using namespace std::string_view_literals;
  static constexpr std::array assets = {
${entries}  };
  return assets;
}

std::string_view pond::get_assets_digest() {
  return \"${digest}\";
}
")

# A separate project for clang. It compiles only the parsers, to keep the build short. See ./run in this directory.
cmake_minimum_required(VERSION 3.25)
project(pond_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(PkgConfig REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libdeflate libxxhash)

cmake_path(SET server NORMALIZE ${PROJECT_SOURCE_DIR}/../../server)
file(GLOB text_sources CONFIGURE_DEPENDS ${server}/protocol/*.cpp ${server}/storage/log_*.cpp ${server}/storage/byte_source.cpp
     ${server}/base/request_error.cpp ${server}/base/error_json.cpp ${server}/base/file.cpp
     ${server}/web/query.cpp ${server}/cluster/peer_messages.cpp targets.cpp)
file(GLOB other_sources CONFIGURE_DEPENDS ${server}/sim/*.cpp ${server}/codec/*.cpp ${server}/base/zlib.cpp
     ${server}/net/client_address.cpp ${server}/client/server_url.cpp)
set_source_files_properties(${text_sources} PROPERTIES UNITY_GROUP text)
set_source_files_properties(${other_sources} PROPERTIES UNITY_GROUP other)
set_source_files_properties(${server}/sim/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(pond_fuzz ${text_sources} ${other_sources})
set_target_properties(pond_fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set(sanitizer_flags -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(pond_fuzz PRIVATE ${sanitizer_flags} -O1 -gline-tables-only -ffp-contract=off)
target_compile_definitions(pond_fuzz PRIVATE _GLIBCXX_ASSERTIONS HWY_COMPILE_ONLY_STATIC)
target_include_directories(pond_fuzz PRIVATE ${server})
target_link_libraries(pond_fuzz PRIVATE ${sanitizer_flags} hwy::hwy fmt::fmt nlohmann_json::nlohmann_json Boost::url
                      PkgConfig::libraries)

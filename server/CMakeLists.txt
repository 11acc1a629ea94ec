find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(hwy 1.0 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 2 REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(spng REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET libturbojpeg)
pkg_check_modules(qrencode REQUIRED IMPORTED_TARGET libqrencode)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
find_library(yuv yuv REQUIRED)

# Most compile time goes to the Asio, Beast, CLI11 and JSON headers, once per unity batch. This size gives each module
# one batch, and web, the largest, two. Different modules compile in parallel.
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
endif()

# Declared first, so that Ninja does not leave this long compilation for the end, with the other cores idle.
file(GLOB program_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(pond ${program_sources})
target_compile_definitions(pond PRIVATE POND_VERSION="${PROJECT_VERSION}")
target_link_libraries(pond PRIVATE pond_app pond_load CLI11::CLI11)

# pond_module(NAME DEPENDENCY...) builds the directory NAME as the static library pond_NAME.
# The calls below are the module graph. check_includes.cmake reads them, and checks every #include against them.
function(pond_module name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(pond_${name} STATIC ${sources})
  target_include_directories(pond_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(pond_${name} PUBLIC ${ARGN})
endfunction()

pond_module(base Boost::headers nlohmann_json::nlohmann_json fmt::fmt PkgConfig::deflate PkgConfig::prometheus spdlog::spdlog)
pond_module(async pond_base Threads::Threads)
pond_module(sim hwy::hwy Boost::headers PkgConfig::xxhash)
pond_module(codec pond_sim pond_base)
pond_module(protocol pond_sim pond_base)
pond_module(storage pond_protocol pond_async)
pond_module(media pond_protocol pond_assets PkgConfig::spng PkgConfig::turbojpeg ${yuv})
pond_module(client pond_codec pond_protocol pond_async Boost::url OpenSSL::SSL)
pond_module(load pond_client pond_storage)
pond_module(stream pond_codec pond_protocol pond_async)
pond_module(room pond_stream pond_storage OpenSSL::Crypto)
pond_module(replay pond_room)
pond_module(net pond_base pond_async Boost::url)
pond_module(redis pond_storage Boost::url PkgConfig::hiredis)
pond_module(cluster pond_net pond_replay pond_redis)
pond_module(limits pond_net pond_room)
pond_module(web pond_limits pond_replay pond_net pond_media Boost::url PkgConfig::qrencode)
pond_module(app pond_web pond_cluster)

add_subdirectory(assets)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS redis/pond.lua)
file(READ redis/pond.lua script)
file(CONFIGURE OUTPUT pond.lua.inc CONTENT "R\"lua(@script@)lua\"\n" @ONLY)
target_include_directories(pond_redis PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Highway compiles this file once for each SIMD target, by re-including it.
set_source_files_properties(sim/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Per-cell loops benefit from unrolling and vectorization. Elsewhere -O3 only slows the build.
target_compile_options(pond_sim PRIVATE $<$<CONFIG:Release>:-O3>)
target_compile_options(pond_codec PRIVATE $<$<CONFIG:Release>:-O3>)

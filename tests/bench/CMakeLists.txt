# Not built by default: `ninja pond_bench`, then `pond_bench [SECTION...]`.
find_package(PkgConfig REQUIRED)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET libturbojpeg)

file(GLOB bench_sources CONFIGURE_DEPENDS *.cpp)
add_executable(pond_bench EXCLUDE_FROM_ALL ${bench_sources} ../support/project.cpp)
target_compile_definitions(pond_bench PRIVATE POND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(pond_bench PRIVATE pond_app pond_client pond_scenes PkgConfig::turbojpeg)

# The baseline gets the most aggressive optimization flags, so that the comparison is conservative.
set_source_files_properties(baseline_pond.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast" SKIP_UNITY_BUILD_INCLUSION ON)

find_package(Catch2 REQUIRED)

add_subdirectory(scenes)
add_subdirectory(bench)

# Tests gain nothing from optimisation, and compile three times faster without it.
add_compile_options(-O0)

# One program, so that there is one runner and one link. A folder holds a module's tests.
file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp faults/*.cpp room/*.cpp support/*.cpp)
add_executable(pond_tests ${test_sources})
target_include_directories(pond_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(pond_tests PRIVATE POND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(pond_tests PRIVATE support/catch.hpp <nlohmann/json.hpp>)
target_link_libraries(pond_tests PRIVATE pond_site pond_media pond_load pond_scenes Catch2::Catch2WithMain)
add_test(NAME pond_tests COMMAND pond_tests)

add_executable(make_vectors codec/make_vectors.cpp)
target_link_libraries(make_vectors PRIVATE pond_codec pond_protocol)

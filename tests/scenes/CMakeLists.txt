# Shared by the tests and the benchmarks, and optimised for both, because it loops over every pixel.
add_library(pond_scenes STATIC scene.cpp codec_harness.cpp)
target_include_directories(pond_scenes PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(pond_scenes PRIVATE POND_SCENES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(pond_scenes PRIVATE -O3)
target_link_libraries(pond_scenes PUBLIC pond_codec pond_storage)

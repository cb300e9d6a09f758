find_package(GTest REQUIRED CONFIG)
find_package(Python3 COMPONENTS Interpreter)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE cushrink_library GTest::gmock)
target_compile_definitions(unit_tests PRIVATE CUSHRINK_CASES="${PROJECT_SOURCE_DIR}/cases")
# Optimising the tests would take longer than running them.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <nlohmann/json.hpp> <llvm/Support/FormatVariadic.h>)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)

add_executable(check_slices ../scripts/check_slices.cpp)
target_link_libraries(check_slices PRIVATE cushrink_library)
target_compile_options(check_slices PRIVATE -O0)
set_target_properties(check_slices PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# These run the program, mostly on real toolkits. Status 77 means that something was skipped.
file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(file ${system_tests})
  cmake_path(GET file STEM name)
  string(REPLACE "test_" "system." name ${name})
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "CUSHRINK=$<TARGET_FILE:cushrink>" SKIP_RETURN_CODE 77 TIMEOUT 3000)
endforeach()

if(CUSHRINK_FUZZERS)
  add_executable(fuzz_parsers fuzz/parsers.cpp)
  target_link_libraries(fuzz_parsers PRIVATE cushrink_library)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()

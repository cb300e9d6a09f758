cmake_minimum_required(VERSION 3.25)
project(cushrink VERSION 0.2.0 DESCRIPTION "Shrinks a CUDA compiler failure to a small repro" LANGUAGES C CXX)

option(CUSHRINK_TESTS "Build the tests" ON)
option(CUSHRINK_UNITY "Compile each folder as one file: faster from scratch, slower after an edit" ON)
option(CUSHRINK_WERROR "Treat warnings as errors" OFF)
option(CUSHRINK_FUZZERS "Build the libFuzzer programs (needs Clang)" OFF)
set(CUSHRINK_SANITIZERS "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ${CUSHRINK_UNITY})
# So few files would not repay a precompiled header.
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ${CUSHRINK_UNITY})

include(cmake/Dependencies.cmake)
include(cmake/Settings.cmake)

# A library that is preloaded into other programs, and that the file `embedder` makes part of this one.
function(add_preloaded name definition embedder)
  add_library(${name} MODULE ${ARGN})
  target_compile_options(${name} PRIVATE -fno-exceptions ${CUSHRINK_WARNINGS})
  target_link_options(${name} PRIVATE -static-libgcc -static-libstdc++ -s)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
    target_include_directories(${name} PRIVATE include)
  set_property(SOURCE ${embedder} APPEND PROPERTY COMPILE_DEFINITIONS "${definition}=\"$<TARGET_FILE:${name}>\"")
  set_property(SOURCE ${embedder} APPEND PROPERTY OBJECT_DEPENDS ${name})
  set_source_files_properties(${embedder} PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE clang_sources CONFIGURE_DEPENDS src/language/cuda/clang/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
file(GLOB watch_sources CONFIGURE_DEPENDS src/capture/preload/watch/*.cpp)
file(GLOB shadow_sources CONFIGURE_DEPENDS src/investigation/wrong_code/preload/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|language/cuda/clang|[a-z_/]+/preload)/")

add_preloaded(crash_handler CUSHRINK_CRASH_HANDLER src/process/crash_stack.cpp src/process/preload/crash_handler.cpp)
add_preloaded(checkpoint CUSHRINK_CHECKPOINT_LIBRARY src/process/checkpoints.cpp src/process/preload/checkpoint.cpp)
add_preloaded(watch CUSHRINK_WATCH_LIBRARY src/capture/session.cpp ${watch_sources})
add_preloaded(compiler_calls CUSHRINK_COMPILER_CALLS_LIBRARY src/capture/session.cpp src/capture/preload/compiler_calls.cpp)
add_preloaded(shadow CUSHRINK_SHADOW_LIBRARY src/investigation/wrong_code/shadow/run.cpp ${shadow_sources})
foreach(library watch compiler_calls shadow)
  # The `dlsym` must end in a tail call, whatever the build type.
  target_compile_options(${library} PRIVATE -fvisibility=hidden -O2)
  target_link_options(${library} PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
endforeach()
# Every program under watch loads this one, and pays for each mapping and each library that it names.
target_compile_options(watch PRIVATE -fno-asynchronous-unwind-tables -fno-threadsafe-statics)
target_link_options(watch PRIVATE -nostartfiles LINKER:-z,noseparate-code LINKER:-z,norelro LINKER:-z,lazy LINKER:--as-needed)

# The C programs that call the compiler libraries are built in, and their text is too.
file(GLOB driver_sources CONFIGURE_DEPENDS src/compiler/*/driver.c)
add_library(drivers OBJECT ${driver_sources})
set_target_properties(drivers PROPERTIES UNITY_BUILD OFF C_STANDARD 11)
target_compile_options(drivers PRIVATE ${CUSHRINK_WARNINGS} $<$<C_COMPILER_ID:Clang>:-Wno-deprecated-non-prototype>)
foreach(source ${driver_sources})
  string(REGEX REPLACE ".*/([a-z]+)/driver.c" "\\1" name ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS main=${name}_main)
endforeach()
set_source_files_properties(src/compiler/library/drivers.cpp PROPERTIES
  COMPILE_DEFINITIONS "CUSHRINK_COMPILERS=\"${PROJECT_SOURCE_DIR}/src/compiler\""
  OBJECT_DEPENDS "${driver_sources};${PROJECT_SOURCE_DIR}/src/compiler/library/driver.h"
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

set(launch_driver ${PROJECT_SOURCE_DIR}/src/investigation/wrong_code/ptx_repro/driver.c)
set_source_files_properties(src/investigation/wrong_code/ptx_repro/launch_file.cpp PROPERTIES
  COMPILE_DEFINITIONS "CUSHRINK_LAUNCH_DRIVER=\"${launch_driver}\""
  OBJECT_DEPENDS ${launch_driver} SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

# The Python that runs in the user's interpreter is built in as one archive.
file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS src/*.py)
set(python_archive ${PROJECT_BINARY_DIR}/python.zip)
add_custom_command(OUTPUT ${python_archive} DEPENDS ${python_sources}
  COMMAND ${CMAKE_COMMAND} -E rm -rf python
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/src/language/triton/cushrink_python python/cushrink_python
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/src/compiler/triton/cushrink_triton python/cushrink_triton
  COMMAND ${CMAKE_COMMAND} -E chdir python ${CMAKE_COMMAND} -E tar cf ${python_archive} --format=zip cushrink_python cushrink_triton)
set_source_files_properties(src/language/triton/packages.cpp PROPERTIES
  COMPILE_DEFINITIONS "CUSHRINK_PYTHON_PACKAGES=\"${python_archive}\""
  OBJECT_DEPENDS ${python_archive} SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

set_source_files_properties(src/explain/known.cpp PROPERTIES
  COMPILE_DEFINITIONS "CUSHRINK_KNOWN_BUGS=\"${PROJECT_SOURCE_DIR}/data/known-bugs.json\""
  OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/data/known-bugs.json SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

# Only this target sees Clang's headers.
add_library(cushrink_clang OBJECT ${clang_sources})
target_link_libraries(cushrink_clang PRIVATE cushrink_settings)
target_precompile_headers(cushrink_clang PRIVATE <clang/AST/AST.h> <clang/AST/DynamicRecursiveASTVisitor.h>
  <clang/AST/ExprConcepts.h> <clang/AST/TypeLoc.h> <filesystem> <map> <set>)

add_library(cushrink_library STATIC ${library_sources} $<TARGET_OBJECTS:cushrink_clang> $<TARGET_OBJECTS:drivers>)
target_link_libraries(cushrink_library PUBLIC cushrink_settings PRIVATE spdlog::spdlog_header_only ${CUSHRINK_LLVM_LIBRARIES})
target_compile_definitions(cushrink_library PRIVATE PCRE2_CODE_UNIT_WIDTH=8)
target_precompile_headers(cushrink_library PRIVATE <nlohmann/json.hpp> <llvm/ADT/StringExtras.h>
  <llvm/ADT/StringMap.h> <llvm/Support/FormatVariadic.h> <filesystem> <future> <map> <mutex> <set> <stop_token>)
set_source_files_properties(src/system/log.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
set_source_files_properties(src/system/log.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(cushrink ${cli_sources})
target_link_libraries(cushrink PRIVATE cushrink_library CLI11::CLI11)

foreach(source ${library_sources} ${clang_sources} ${cli_sources})
  cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
  # The small folders below these would each cost more in headers than in code.
    string(REGEX REPLACE "^(src/input)/.*" "\\1" folder ${folder})
  string(REGEX REPLACE "^(src/investigation/wrong_code)/(code|gpu|shadow|verdict)$" "\\1/finding" folder ${folder})
  string(REGEX REPLACE "^(src/investigation/wrong_code)/(launch|ptx_repro|triton_repro)$" "\\1" folder ${folder})
  string(REGEX REPLACE "^src/compiler/(command|run|sources|toolkit)$" "src/compiler" folder ${folder})
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(cushrink_clang cushrink_library cushrink PROPERTIES UNITY_BUILD_MODE GROUP)

include(cmake/Packaging.cmake)

if(CUSHRINK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

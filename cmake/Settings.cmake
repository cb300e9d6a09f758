# cushrink_settings: the flags and headers that all of the project's C++ shares.
set(CUSHRINK_WARNINGS -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${CUSHRINK_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these falsely inside std::string, std::optional and Clang's lazy pointers.
  list(APPEND CUSHRINK_WARNINGS -Wno-restrict -Wno-maybe-uninitialized -Wno-nonnull)
else()
  # libstdc++ 12's stable_sort calls a deprecated function of its own.
  list(APPEND CUSHRINK_WARNINGS -Wno-deprecated-declarations)
endif()

add_library(cushrink_settings INTERFACE)
target_include_directories(cushrink_settings INTERFACE include)
target_include_directories(cushrink_settings SYSTEM INTERFACE ${CUSHRINK_LLVM_INCLUDE})
target_compile_options(cushrink_settings INTERFACE ${CUSHRINK_WARNINGS} -fno-pie)
target_compile_definitions(cushrink_settings INTERFACE CUSHRINK_VERSION="${PROJECT_VERSION}")
target_link_libraries(cushrink_settings INTERFACE Threads::Threads nlohmann_json::nlohmann_json)
# Not position-independent: relocating Clang would cost every `launch` and every parse several milliseconds.
target_link_options(cushrink_settings INTERFACE -no-pie -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)

if(CUSHRINK_SANITIZERS)
  target_compile_options(cushrink_settings INTERFACE -fsanitize=${CUSHRINK_SANITIZERS} -fno-sanitize-recover=all
    # LLVM's archives are built without sanitizers, and its inline allocators must agree with them.
    -U__SANITIZE_ADDRESS__)
  target_link_options(cushrink_settings INTERFACE -fsanitize=${CUSHRINK_SANITIZERS})
endif()

find_program(CUSHRINK_CCACHE ccache)
if(CUSHRINK_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CUSHRINK_CCACHE})
endif()

find_program(CUSHRINK_LLD NAMES ld.lld HINTS ${CUSHRINK_LLVM_INCLUDE}/../bin NO_DEFAULT_PATH)
if(CUSHRINK_LLD)
  cmake_path(GET CUSHRINK_LLD PARENT_PATH lld_folder)
  target_link_options(cushrink_settings INTERFACE -B${lld_folder} -fuse-ld=lld)
endif()

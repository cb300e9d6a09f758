# LLVM's and Clang's archives are found by name. Their CMake packages would also demand tools and shared
# libraries that cushrink does not use.
find_path(CUSHRINK_LLVM_INCLUDE clang/AST/AST.h HINTS /usr/lib/llvm-22/include /usr/lib64/llvm22/include)
if(NOT CUSHRINK_LLVM_INCLUDE)
  message(FATAL_ERROR "Clang 22's headers were not found. Run scripts/build.sh, or install libclang-22-dev and llvm-22-dev.")
endif()
file(STRINGS ${CUSHRINK_LLVM_INCLUDE}/llvm/Config/llvm-config.h llvm_major REGEX "define LLVM_VERSION_MAJOR")
if(NOT llvm_major MATCHES " 22$")
  message(FATAL_ERROR "${CUSHRINK_LLVM_INCLUDE} is not LLVM 22; set CUSHRINK_LLVM_INCLUDE.")
endif()

set(archives "")
foreach(name
    clangFormat clangToolingInclusions clangToolingCore clangRewrite clangRewriteFrontend clangFrontend clangDriver clangOptions clangParse
    clangSerialization clangSema clangAPINotes clangAnalysisLifetimeSafety clangAnalysis clangEdit clangASTMatchers
    clangAST clangLex clangBasic clangSupport
    LLVMWindowsDriver LLVMOption LLVMPlugins LLVMFrontendOpenMP LLVMFrontendOffloading LLVMFrontendAtomic
    LLVMFrontendDirective LLVMFrontendHLSL LLVMFrontendDriver LLVMScalarOpts LLVMAggressiveInstCombine LLVMInstCombine
    LLVMTransformUtils LLVMAnalysis LLVMProfileData LLVMSymbolize LLVMDebugInfoGSYM LLVMDebugInfoDWARF
    LLVMDebugInfoDWARFLowLevel LLVMDebugInfoPDB LLVMDebugInfoMSF LLVMDebugInfoCodeView LLVMDebugInfoBTF LLVMObjectYAML
    LLVMObject LLVMIRReader LLVMAsmParser LLVMBitReader LLVMMCParser LLVMMC LLVMTextAPI LLVMCore LLVMRemarks
    LLVMBitstreamReader LLVMBinaryFormat LLVMTargetParser LLVMSupport LLVMDemangle)
  find_library(CUSHRINK_ARCHIVE_${name} lib${name}.a HINTS ${CUSHRINK_LLVM_INCLUDE}/../lib NO_DEFAULT_PATH REQUIRED)
  list(APPEND archives ${CUSHRINK_ARCHIVE_${name}})
endforeach()
find_library(CUSHRINK_ZLIB libz.a REQUIRED)
find_library(CUSHRINK_ZSTD libzstd.a REQUIRED)
list(JOIN archives "," archives)
set(CUSHRINK_LLVM_LIBRARIES "$<LINK_GROUP:RESCAN,${archives}>" ${CUSHRINK_ZLIB} ${CUSHRINK_ZSTD} ${CMAKE_DL_LIBS})

# conda-forge has only shared builds of these, which the installed program must still find.
find_library(CUSHRINK_PCRE2 NAMES libpcre2-8.a pcre2-8 NAMES_PER_DIR REQUIRED)
find_library(CUSHRINK_UCHARDET NAMES libuchardet.a uchardet NAMES_PER_DIR REQUIRED)
find_library(CUSHRINK_LZ4 NAMES liblz4.a lz4 NAMES_PER_DIR REQUIRED)
list(APPEND CUSHRINK_LLVM_LIBRARIES ${CUSHRINK_PCRE2} ${CUSHRINK_UCHARDET} ${CUSHRINK_LZ4})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Where GNU libiconv lies beside LLVM, as in a conda environment, its header hides glibc's.
find_library(CUSHRINK_ICONV libiconv.a HINTS ${CUSHRINK_LLVM_INCLUDE}/../lib NO_DEFAULT_PATH)
if(CUSHRINK_ICONV)
  list(APPEND CUSHRINK_LLVM_LIBRARIES ${CUSHRINK_ICONV})
endif()

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)

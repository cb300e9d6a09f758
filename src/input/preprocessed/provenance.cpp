#include "cushrink/input/preprocessed/provenance.h"

#include "cushrink/system/encoding.h"
#include "cushrink/system/regex.h"

#include <map>

namespace cushrink {
namespace {

/// The first group of the first match; empty without one.
std::string groupIn(StringRef text, const std::string &expression) {
  const std::vector<StringRef> found = Regex(expression).search(text);
  return found.empty() ? "" : found[1].str();
}

} // namespace

bool isPreprocessedName(StringRef name) {
  return name.ends_with_insensitive(".ii") || name.ends_with_insensitive(".cup");
}

Provenance provenanceOf(const fs::path &file, StringRef text) {
  // The arguments that nvcc gave to cl.exe.
  const std::string response = decodeText(tryReadFile(file.string() + ".res").value_or(""));
  Provenance made{Regex(R"((?m)^\s*(?:#line|#|\.file)\s+\d+\s+"(?:[A-Za-z]:[\\/]|\\\\))").isIn(text) ||
                  (file.extension() == ".ptx" && text.contains("\r\n"))};
  if (const std::string major = groupIn(response, R"(__CUDACC_VER_MAJOR__=(\d+))"); !major.empty())
    made.release = major + "." + groupIn(response, R"(__CUDACC_VER_MINOR__=(\d+))");
  else
    made.release = groupIn(text, R"((?:Cuda compilation tools, release |(?i:cuda)[\\/]+v|/cuda-)(\d+\.\d+))");
  for (const std::string &number :
       {groupIn(file.filename().string(), R"(compute_(\d+[af]?))"),
        groupIn(response, R"(__CUDA_ARCH__=(\d+)0\b)"), groupIn(text, R"(_(\d{2,3})0_NS\b)")})
    if (!number.empty() && made.flags.empty())
      made.flags.push_back("-arch=sm_" + number);
  std::string standard = groupIn(response, R"([-/]std[:=]c\+\+(14|17|20))");
  if (standard.empty())
    standard = Regex(R"(\bconcept\s+\w+\s*=)").isIn(text) ? "20" : "17";
  made.flags.push_back("-std=c++" + standard);
  for (const auto &[macro, flag] : {std::pair("__CUDACC_RDC__", "-rdc=true"),
                                    {"__CUDACC_DEBUG__", "-G"},
                                    {"USE_FAST_MATH", "--use_fast_math"}})
    if (StringRef(response).contains(macro))
      made.flags.emplace_back(flag);
  // These two only allow more.
  llvm::append_range(made.flags, Words{"--extended-lambda", "--expt-relaxed-constexpr"});
  return made;
}

Words nvccFlagsFor(const Words &arguments) {
  static const std::map<StringRef, StringRef> same = {{"-g", "-G"},
                                                      {"--device-c", "-rdc=true"},
                                                      {"-generate-line-info", "-lineinfo"},
                                                      {"-ftz=1", "-ftz=true"},
                                                      {"-prec_div=0", "-prec-div=false"},
                                                      {"-prec_sqrt=0", "-prec-sqrt=false"},
                                                      {"-fmad=0", "-fmad=false"},
                                                      {"-fast-math", "--use_fast_math"},
                                                      {"-inline-info", "-src-in-ptx"}};
  Words flags;
  for (StringRef word : arguments) {
    if (same.contains(word))
      flags.push_back(same.at(word).str());
    else if (isOneOf(word, {"-O0", "-O1", "-O2"}))
      flags.push_back("-Xcicc=" + word.str());
    else if (word.consume_front("--c++") || word.consume_front("--ms_c++"))
      flags.push_back("-std=c++" + word.str());
    else if (!word.contains('.') && word.consume_front("compute_"))
      flags.push_back("-arch=sm_" + word.str());
  }
  return flags;
}

} // namespace cushrink

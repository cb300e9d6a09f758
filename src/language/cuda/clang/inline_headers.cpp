#include "cushrink/language/cuda/inline_headers.h"

#include "cushrink/language/cuda/line_markers.h"
#include "cushrink/system/encoding.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Rewrite/Frontend/Rewriters.h>

#include <set>

namespace cushrink {
namespace {

class IncludeRewriting : public clang::PreprocessorFrontendAction {
public:
  std::string text;

private:
  void ExecuteAction() override {
    clang::PreprocessorOutputOptions options;
    options.ShowLineMarkers = 1;
    llvm::raw_string_ostream out(text);
    getCompilerInstance().getPreprocessor().SetSuppressIncludeNotFoundError(true);
    clang::RewriteIncludesInInput(getCompilerInstance().getPreprocessor(), &out, options);
  }
};

/// Clang is shown only the user's folders, so it copies in no other header.
std::string rewriteIncludes(const fs::path &file, const HeaderSearch &search) {
  Words arguments = {"-x",           "c++",       "-std=gnu++20", "-nostdsysteminc", "-nobuiltininc",
                     "-D__CUDACC__", "-D__NVCC__"};
  for (const fs::path &folder : search.folders)
    arguments.push_back("-I" + folder.string());
  for (const fs::path &header : search.included)
    llvm::append_range(arguments, Words{"-include", header});
  for (const std::string &macro : search.macros)
    arguments.push_back("-D" + macro);
  arguments.push_back(file);
  clang::IgnoringDiagConsumer ignoring;
  clang::CompilerInstance compiler;
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics(&ignoring, /*ShouldOwnClient=*/false);
  clang::CompilerInvocation::CreateFromArgs(
      compiler.getInvocation(),
      llvm::to_vector(llvm::map_range(arguments, [](const std::string &word) { return word.c_str(); })),
      compiler.getDiagnostics());
  compiler.getDiagnosticOpts().ShowCarets = false;
  IncludeRewriting action;
  compiler.ExecuteAction(action);
  return std::move(action.text);
}

constexpr StringRef rewriterSays = " by -frewrite-includes */";

std::optional<fs::path> usersHeaderIn(StringRef directive, const fs::path &includer,
                                      const HeaderSearch &search) {
  const bool quoted = !directive.split('"').first.contains('<');
  const std::string name = (quoted ? between(directive, "\"", "\"") : between(directive, "<", ">")).str();
  if (quoted && isFile(includer.parent_path() / name))
    return resolved(includer.parent_path() / name);
  for (const fs::path &folder : search.folders)
    if (isFile(folder / name))
      return resolved(folder / name);
  return std::nullopt;
}

} // namespace

// Clang disables each directive that it has handled, and writes its own answer after it. That answer is kept
// only for an #include that it followed: conditions are the real compiler's to decide.
Source inlineHeaders(const fs::path &file, const HeaderSearch &search) {
  const std::string rewritten = rewriteIncludes(file, search);
  const std::vector<StringRef> lines = linesOf(rewritten);
  Source source;
  Origins::File current;
  unsigned number = 0;
  std::set<fs::path> entered;
  const auto keep = [&](StringRef line) {
    source.origins.note(source.text.size(), current, number++);
    source.text += line.str() + '\n';
  };
  for (llvm::ArrayRef rest = lines; !rest.empty(); rest = rest.drop_front(rest.empty() ? 0 : 1)) {
    const auto takeUpTo = [&](StringRef opening) {
      const auto taken = rest.drop_front().take_until(
          [&](StringRef line) { return line.starts_with(opening) && line.ends_with(rewriterSays); });
      rest = rest.drop_front(taken.size() + 1);
      return taken;
    };
    StringRef line = rest.front();
    if (const auto marker = parseLineMarker(line)) {
      current = {resolved(marker->file),
                 marker->file == file ? Origins::Role::Source : Origins::Role::UsersHeader};
      number = marker->line;
      entered.insert(current.name);
    } else if (!line.ends_with(rewriterSays)) {
      line.consume_front(utf8ByteOrderMark);
      keep(line);
    } else if (line.starts_with("#if defined(")) {
      std::ignore = takeUpTo("#else");
    } else if (line.starts_with("#if 0 /* expanded")) {
      // It names a library's header, one that has been copied in before, or one that Clang passed over.
      for (const StringRef directive : takeUpTo("#endif")) {
        const auto header = usersHeaderIn(directive, current.name, search);
        if (!header && !directive.contains("pragma"))
          keep(directive);
        else if (header && !entered.contains(*header))
          keep(formatted("#include \"{}\"", *header));
      }
    } else if (line.starts_with("#if 0 /* disabled")) {
      // The user's line is closed by an #endif, and if it is an #elif opened by an #if.
      auto condition = takeUpTo("#endif");
      condition = condition.drop_back(condition.empty() ? 0 : 1);
      llvm::for_each(condition.drop_front(condition.size() > 1 && condition.front() == "#if 0" ? 1 : 0),
                     keep);
    }
  }
  return source;
}

} // namespace cushrink

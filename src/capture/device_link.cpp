#include "cushrink/capture/device_link.h"

#include "cushrink/compiler/compiler.h"
#include "cushrink/failure/identity.h"

#include <llvm/Object/Archive.h>

namespace cushrink {
namespace {

/// Drops ever shorter runs of inputs. A link takes a moment, and each input that stays a whole compile.
Command withNeededInputs(const Task &link, const Failure &failure) {
  Command needed = link.command.with({"-dlink"});
  for (std::size_t run = needed.inputs.size() / 2; run > 0; run /= 2) {
    for (std::size_t at = 0; at + run <= needed.inputs.size() && run < needed.inputs.size();) {
      Command fewer = needed;
      fewer.inputs.erase(fewer.inputs.begin() + at, fewer.inputs.begin() + at + run);
      if (Bug(failure).isShownBy(compile(fewer, link.conditions, link.runner).observation))
        needed = fewer;
      else
        at += run;
    }
  }
  return needed;
}

/// The names of an archive's members; none for any other file.
Words membersOf(const fs::path &file) {
  const std::string bytes = file.extension() == ".a" ? readFile(file) : "";
  Words members;
  if (const auto archive = llvm::expectedToOptional(llvm::object::Archive::create({bytes, file.native()}))) {
    llvm::Error failure = llvm::Error::success();
    for (const auto &member : (*archive)->children(failure))
      members.push_back(llvm::expectedToOptional(member.getName()).value_or("").str());
    llvm::consumeError(std::move(failure));
  }
  return members;
}

void addCompile(const Command &compile, Command &whole) {
  const Command absolute = compile.withAbsolutePaths().without(Role::Mode);
  for (const Option &option : absolute.options)
    if (llvm::none_of(whole.options, [&](const Option &old) {
          return old.name == option.name && old.value == option.value;
        }))
      whole = option.role == Role::Architecture ? whole : whole.with(option.words);
  llvm::append_range(whole.inputs, absolute.sources());
}

} // namespace

Traced traceToSources(const Task &link, const Failure &failure, const std::vector<Success> &compiles) {
  const Command needed = withNeededInputs(link, failure).withAbsolutePaths();
  Traced traced{needed.without("-l").without("-L").without("-shared").with({"-rdc=true"})};
  traced.command.inputs = needed.sources();
  for (const fs::path input : needed.inputs) {
    const Words members = membersOf(input);
    const std::size_t before = traced.command.inputs.size();
    for (const Success &success : compiles) {
      const Product product = Product::of(success.command);
      const fs::path object =
          product.output.empty()
              ? success.command.folder / fs::path(product.source).filename().replace_extension(".o")
              : fs::path(product.output);
      if (resolved(object) == resolved(input) || llvm::is_contained(members, object.filename().string()))
        addCompile(success.command, traced.command);
    }
    if (traced.command.inputs.size() == before && !llvm::is_contained(needed.sources(), input.string()))
      traced.untraced.push_back(input);
  }
  return traced;
}

} // namespace cushrink

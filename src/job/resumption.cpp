#include "cushrink/job/resumption.h"

#include "cushrink/system/log.h"

namespace cushrink {
namespace {

/// The same for two inputs only if the user's files in them are.
std::string digestOfInput(const Source &input) {
  std::string digests;
  for (const Origins::File &file : input.origins.files())
    if (file.role != Origins::Role::Library && isFile(file.name))
      digests += digestOf(readFile(file.name));
  return digestOf(digests);
}

} // namespace

void Resumption::noteInput(const Source &whole) { digest_ = digestOfInput(whole); }

OutputFolder::Progress Resumption::progressAt(Source source, const Failure &failure) const {
  source.origins.rename([&](const std::string &name) { return input_.paths.toUsers(name); });
  return {failure.signature, digest_, std::move(source)};
}

std::optional<Source> Resumption::savedIn(const OutputFolder &folder, const Failure &failure) const {
  std::optional<OutputFolder::Progress> saved = folder.savedProgress();
  if (!saved)
    return std::nullopt;
  saved->source.origins.rename([&](const std::string &name) { return input_.paths.toCopy(name); });
  // The first release saved no digest, but the names of the files.
  const bool sameInput =
      (saved->inputDigest.empty() ? digestOfInput(saved->source) : saved->inputDigest) == digest_;
  if (sameInput && saved->signature == failure.signature) {
    const Command &command = input_.task.command;
    log::info(
        "Resuming from {}",
        counted(command.compiler->languageOf(command)->traits.lexer.count(saved->source.text), "token"));
    return std::move(saved->source);
  }
  // A bug of a batch may be reduced from another record each night, and may crash in another place.
  if (input_.paths.hasCopies() && !input_.foundIn)
    return std::nullopt;
  throw Error("{} holds the reduction of another {}; leave out --resume to replace it", folder.path(),
              sameInput ? "failure, " + saved->signature : "input");
}

} // namespace cushrink

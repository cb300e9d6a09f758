#include "cushrink/syntax/origins.h"

#include "cushrink/system/encoding.h"

namespace cushrink {

void Origins::note(Offset offset, const File &file, unsigned line) {
  std::size_t index = runs_.empty() ? 0 : runs_.back().file;
  if (runs_.empty() || files_[index].name != file.name)
    index =
        llvm::find_if(files_, [&](const File &known) { return known.name == file.name; }) - files_.begin();
  if (index == files_.size())
    files_.push_back(file);
  runs_.push_back({offset, static_cast<std::uint32_t>(index), line});
}

std::vector<Origins::Run>::const_iterator Origins::runAfter(Offset offset) const {
  return llvm::partition_point(runs_, [&](const Run &run) { return run.offset <= offset; });
}

Origins::Place Origins::at(Offset offset) const {
  const auto next = runAfter(offset);
  return next == runs_.begin() ? Place() : Place{&files_.at(next[-1].file), next[-1].line};
}

Offset Origins::find(const fs::path &file, unsigned line) const {
  for (const Run &run : llvm::reverse(runs_))
    if (line != 0 && run.line == line && fs::path(files_[run.file].name).filename() == file.filename())
      return run.offset;
  return noOffset;
}

void Origins::rename(llvm::function_ref<std::string(const std::string &)> newName) {
  for (File &file : files_)
    file.name = newName(file.name);
}

void Origins::copyRuns(Span from, Offset to, std::vector<Run> &runs) const {
  auto run = runAfter(from.begin);
  if (run != runs_.begin())
    --run;
  for (; from.size() != 0 && run != runs_.end() && run->offset < from.end; ++run)
    if (runs.empty() || runs.back().file != run->file || runs.back().line != run->line)
      runs.push_back({to + (std::max(run->offset, from.begin) - from.begin), run->file, run->line});
}

Origins Origins::after(const Edits &edits) const {
  Origins next;
  next.files_ = files_;
  Offset copied = 0;
  Offset written = 0;
  for (const Edit &edit : edits) {
    copyRuns({copied, edit.span.begin}, written, next.runs_);
    written += edit.span.begin - copied;
    const auto size = static_cast<Offset>(edit.text.size());
    if (edit.copiedFrom != noOffset)
      copyRuns({edit.copiedFrom, edit.copiedFrom + size}, written, next.runs_);
    else
      copyRuns({edit.span.begin, edit.span.begin + std::min<Offset>(size, 1)}, written, next.runs_);
    // New text is of no line, though it counts as part of the file that it stands in.
    if (edit.copiedFrom == noOffset && edit.span.size() == 0 && size != 0 && !next.runs_.empty()) {
      if (next.runs_.back().offset < written)
        next.runs_.push_back({written, next.runs_.back().file, 0});
      next.runs_.back().line = 0;
    }
    written += size;
    copied = edit.span.end;
  }
  copyRuns({copied, noOffset}, written, next.runs_);
  return next;
}

void to_json(Json &json, const Origins &origins) {
  json = {{"files", Json::array()}, {"runs", Json::array()}};
  for (const Origins::File &file : origins.files_)
    json["files"].push_back({{"name", file.name}, {"role", file.role}});
  Json &runs = json["runs"];
  for (const Origins::Run &run : origins.runs_)
    for (const std::uint32_t number : {run.offset, run.file, run.line})
      runs.push_back(number);
}

void from_json(const Json &json, Origins &origins) {
  origins = {};
  for (const Json &file : json.at("files"))
    origins.files_.push_back({file.at("name"), file.at("role")});
  const Json &runs = json.at("runs");
  for (std::size_t at = 0; at + 2 < runs.size(); at += 3)
    if (runs[at + 1] < origins.files_.size())
      origins.runs_.push_back({runs[at], runs[at + 1], runs[at + 2]});
}

Source readSource(const fs::path &file) {
  const std::string bytes = readFile(file);
  StringRef text = bytes;
  text.consume_front(utf8ByteOrderMark);
  Source source;
  const Origins::File origin{resolved(file), Origins::Role::Source};
  for (const auto [index, line] : llvm::enumerate(linesOf(text))) {
    source.origins.note(source.text.size(), origin, index + 1);
    source.text += line.str() + '\n';
  }
  return source;
}

} // namespace cushrink

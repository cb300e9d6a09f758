#include "cushrink/investigation/wrong_code/shadow/kernel_code.h"

#include "cushrink/capture/gpu_image.h"
#include "cushrink/capture/observer.h"
#include "cushrink/capture/protocol.h"
#include "cushrink/capture/session.h"
#include "cushrink/investigation/wrong_code/code/kernel.h"
#include "cushrink/investigation/wrong_code/code/variants.h"
#include "cushrink/process/shell.h"

#include <lz4.h>
#include <zstd.h>

namespace cushrink {
namespace {

std::string unpacked(const image::Entry &entry) {
  std::string text(entry.bytes);
  if ((entry.flags & (image::Entry::Lz4 | image::Entry::Zstd)) != 0)
    text.assign(entry.unpackedSize, '\0');
  if ((entry.flags & image::Entry::Zstd) != 0)
    ZSTD_decompress(text.data(), text.size(), entry.bytes.data(), entry.bytes.size());
  else if ((entry.flags & image::Entry::Lz4) != 0)
    LZ4_decompress_safe(entry.bytes.data(), text.data(), static_cast<int>(entry.bytes.size()),
                        static_cast<int>(text.size()));
  return text.substr(0, text.find('\0'));
}

/// The first section of a cubin whose name starts so; empty if there is none.
std::string sectionOf(StringRef cubin, StringRef name, bool wholeName) {
  const auto header = image::fieldIn<Elf64_Ehdr>(cubin, 0);
  const auto sectionAt = [&](std::size_t index) {
    return image::fieldIn<Elf64_Shdr>(cubin, header.e_shoff + index * header.e_shentsize);
  };
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = sectionAt(index);
    const StringRef own =
        cubin.substr(sectionAt(header.e_shstrndx).sh_offset + section.sh_name).split('\0').first;
    if (wholeName ? own == name : own.starts_with(name))
      return cubin.substr(section.sh_offset, section.sh_size).str();
  }
  return "";
}

unsigned numberOf(StringRef architecture) {
  unsigned number = 0;
  architecture.split('_').second.take_while(llvm::isDigit).getAsInteger(10, number);
  return number;
}

/// "12.8" for what that release has made; empty if it does not say.
std::string releaseOf(StringRef cubinOrPtx) {
  constexpr unsigned firstVersioned = 110;
  const unsigned version =
      image::isCubin(cubinOrPtx) ? image::fieldIn<Elf64_Ehdr>(cubinOrPtx, 0).e_version : 0;
  return version >= firstVersioned ? formatted("{}.{}", version / 10, version % 10)
                                   : between(cubinOrPtx, "Cuda compilation tools, release ", ",").str();
}

class CodeFinder {
public:
  CodeFinder(const fs::path &session, const shadowing::Request &request, const Runner &runner)
      : session_(session), request_(request), runner_(runner),
        image_(tryReadFile(request.image).value_or("")) {}

  KernelCode find() {
    if (image::isFatbin(image_))
      readFatbin();
    else if (image::isCubin(image_))
      readCubin();
    else
      take(image_, Maker::Driver);
    const bool hasReference = isFolder(session_ / referencesFolder);
    if (hasReference) {
      code_.reference = ofOtherBuild(referencesFolder);
      code_.twin = ofOtherBuild(twinsFolder);
    }
    if (hasReference ? code_.reference : code_.own)
      code_.assemblers = assemblersFor(code_.referenceText().text);
    else if (code_.refusal.empty())
      code_.refusal = shadowing::noPtx;
    return std::move(code_);
  }

private:
  bool take(const std::string &module, Maker maker) {
    code_.own = kernelAlone(module, request_.kernel);
    code_.maker = maker;
    release_ = image::isCubin(image_) ? releaseOf(image_) : releaseOf(module);
    return code_.own.has_value();
  }

  bool takeKept(const fs::path &file) {
    const std::string module = readFile(file);
    const std::string tag = file.stem().extension();
    code_.kept = file;
    call_ = splitShell(tryReadFile(file.string() + ".call").value_or(""));
    return take(module, tag == ".nvcc"         ? Maker::Nvcc
                        : tag == ".nvrtc"      ? Maker::Nvrtc
                        : tag == ".nvjitlink"  ? Maker::NvJitLink
                        : tag == ".driver"     ? Maker::Driver
                        : isFromTriton(module) ? Maker::Triton
                        : environmentHasXla()  ? Maker::Xla
                                               : Maker::Unknown);
  }

  bool isFromTriton(StringRef module) const {
    return module.contains(".reqntid") && (module.contains(".py\"") || StringRef(image_).contains(".py"));
  }
  bool environmentHasXla() const {
    return llvm::any_of(kept_,
                        [](const fs::path &file) { return file.filename().string().starts_with("module_"); });
  }

  /// A kept module for each text that the kernel has among them.
  std::map<std::string, fs::path> keptByText(unsigned architecture) const {
    std::map<std::string, fs::path> distinct;
    for (const fs::path &file : kept_) {
      const std::string module = file.extension() == ".ptx" ? readFile(file) : "";
      if (StringRef(module).contains(request_.kernel) &&
          (architecture == 0 || numberOf(targetOf(module)) == architecture))
        if (const auto alone = kernelAlone(module, request_.kernel))
          distinct.try_emplace(alone->text, file);
    }
    return distinct;
  }

  void readFatbin() {
    const image::Choice choice = image::choiceFor(image_, request_.device);
    const auto kept = choice.byJit ? std::map<std::string, fs::path>() : keptByText(choice.architecture);
    if (kept.size() == 1 && takeKept(kept.begin()->second))
      return;
    Words modules;
    for (const image::Entry &entry : choice.ptx)
      modules.push_back(unpacked(entry));
    if (!modules.empty() && take(linked(modules), choice.byJit ? Maker::Driver : Maker::Nvcc))
      return;
    // `-arch=sm_90a` makes PTX for sm_90 too, and the more particular one is what runs.
    for (const fs::path &file : llvm::make_second_range(kept))
      if (!llvm::isDigit(targetOf(readFile(file)).back()) && takeKept(file))
        return;
  }

  void readCubin() {
    const std::string hash = fs::path(image::keptNameOf("", image_)).stem().stem().string() + ".";
    for (const fs::path &file : kept_)
      if (file.filename().string().starts_with(hash) && file.extension() == ".ptx" && takeKept(file))
        return;
    // With line information a cubin holds its PTX, with a zero byte for each line end.
    std::string embedded = sectionOf(image_, ".nv_debug_ptx_txt", /*wholeName=*/false);
    llvm::replace(embedded, '\0', '\n');
    const std::map<std::string, fs::path> kept = keptByText(0);
    if (take(embedded, isFromTriton(embedded) ? Maker::Triton : Maker::Unknown)) {
      // That copy has lost the source's lines, which the one that was assembled still has.
      if (const auto same = kept.find(code_.own->text); same != kept.end())
        takeKept(same->second);
      return;
    }
    for (const fs::path &file : llvm::make_second_range(kept))
      if (takeKept(file) && (kept.size() == 1 || givesSameCode(readFile(file))))
        return;
    code_.own.reset();
    code_.refusal =
        kept.empty() ? "" : "several kernels have its name, and no ptxas here tells which PTX is its own";
  }

  bool givesSameCode(const std::string &module) const {
    const auto built = assemblersFor(module).front().build(module, /*optimises=*/true, runner_).module;
    const std::string name = ".text." + request_.kernel;
    return built && sectionOf(readFile(built->cubin), name, true) == sectionOf(image_, name, true);
  }

  std::optional<Source> ofOtherBuild(const char *folder) const {
    const std::vector<fs::path> files = entriesOf(session_ / folder);
    for (const fs::path &file : llvm::reverse(files)) {
      const std::string module = readFile(file);
      if (numberOf(targetOf(module)) > request_.device)
        continue;
      for (const std::string &kernel : Module({}, module).kernelsLike(request_.kernel))
        if (plainNameOf(kernel) == plainNameOf(request_.kernel))
          return kernelAlone(module, kernel);
    }
    return std::nullopt;
  }

  std::vector<Assembler> assemblersFor(StringRef ptx) const {
    std::string architecture = targetOf(ptx);
    if (numberOf(architecture) / 10 != request_.device / 10)
      architecture = formatted("sm_{}", request_.device);
    // The call that was seen, those that the program has, those of the right release, and the newest first.
    std::multimap<int, Assembler> ranked = {{code_.maker == Maker::Driver ? 0 : INT_MAX, {}}};
    if (!call_.empty())
      ranked.emplace(1, assemblerOf(call_.front(), architecture, {call_.begin() + 1, call_.end()}));
    for (const std::string &seen : Session::notesIn(session_, Note::Assembler))
      ranked.emplace(
          code_.maker == Maker::Triton && !seen.ends_with("-blackwell") == (request_.device < 100) ? 2 : 4,
          assemblerOf(seen, architecture));
    const std::string installed = tryReadFile(session_ / assemblersFile).value_or("");
    const std::vector<StringRef> lines = linesOf(installed);
    for (const StringRef line : llvm::reverse(lines))
      ranked.emplace(line.split(' ').first == release_ ? 3 : 5,
                     assemblerOf(line.split(' ').second.str(), architecture));
    std::vector<Assembler> all;
    const auto wordsOf = [](const Assembler &each) { return each.ptxas ? each.ptxas->words() : Words(); };
    for (const Assembler &assembler : llvm::make_second_range(ranked))
      if (llvm::none_of(all, [&](const Assembler &other) { return wordsOf(other) == wordsOf(assembler); }))
        all.push_back(assembler);
    // One that is too old for the text did not make the program's code, whatever the program has beside it.
    const auto fits =
        llvm::find_if(all, [&](const Assembler &each) { return each.versionEditFor(ptx, runner_).empty(); });
    if (fits != all.end() && fits->ptxas)
      std::rotate(all.begin(), fits, fits + 1);
    return all;
  }

  const fs::path &session_;
  const shadowing::Request &request_;
  const Runner &runner_;
  std::string image_;
  std::vector<fs::path> kept_ = entriesOf(session_ / watching::keptPtx);
  KernelCode code_;
  std::string release_;
  Words call_;
};

} // namespace

Source KernelCode::referenceText() const {
  return withExactArithmetic(reference.value_or(own.value_or(Source())));
}

Source KernelCode::twinText() const { return withExactArithmetic(twin.value_or(own.value_or(Source()))); }

bool KernelCode::isInexact() const { return own && twinText().text != own->text; }

KernelCode codeOf(const fs::path &session, const shadowing::Request &request, const Runner &runner) {
  return CodeFinder(session, request, runner).find();
}

} // namespace cushrink

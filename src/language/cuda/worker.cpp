#include "cushrink/language/cuda/worker.h"

#include "cushrink/language/cuda/cuda.h"
#include "cushrink/process/message.h"
#include "cushrink/process/reaper.h"
#include "cushrink/process/run.h"
#include "cushrink/system/log.h"

#include <llvm/Support/thread.h>

#include <cstdio>
#include <cstring>
#include <unistd.h>

namespace cushrink {
namespace {

/// Several times what the largest input was seen to need.
constexpr std::uint64_t mostWorkerBytes = 8ULL << 30;
constexpr StringRef workerFlag = "--clang-worker";

/// Beside a larger text the prelude is too little to be worth a checkpoint.
constexpr std::size_t usualRoom = 256 << 10;

} // namespace

/// The worker's input is these two messages. The first is the opening.
struct Preparation {
  ParseSetting setting;
  Depth depth;
  std::size_t room;
};
struct Request {
  ParseInput input;
  Words products;
};

template <class Stream> void fields(Stream &s, Edit &v) { s(v.span, v.text, v.kind, v.copiedFrom); }
template <class Stream> void fields(Stream &s, Candidate &v) { s(v.edits, v.roots); }
template <class Stream> void fields(Stream &s, Declared &v) { s(v.span, v.inside, v.parent, v.names); }
template <class Stream> void fields(Stream &s, Preparation &v) {
  s(v.setting.prelude, v.setting.standard, v.setting.triple, v.depth, v.room);
}
template <class Stream> void fields(Stream &s, Request &v) {
  s(v.input.text, v.input.clues.suspectFunction, v.input.clues.suspectOffset, v.input.clues.avoidedNames,
    v.input.clues.evaluatedOffset, v.products);
}
template <class Stream> void fields(Stream &s, DependencyGraph &v) {
  Words names(v.demands.keys().begin(), v.demands.keys().end());
  auto nodes =
      llvm::to_vector(llvm::map_range(names, [&](StringRef name) { return v.demands.lookup(name); }));
  s(v.parts, v.thresholds, v.edges, names, nodes);
  for (const auto [name, node] : llvm::zip(names, nodes))
    v.demands[name] = node;
}

namespace {

template <class Value> void save(const fs::path &path, const Value &value) {
  writeFile(path, encodeMessage(value));
}

/// Empty also if Clang died while it wrote the file.
template <class Value> std::optional<Value> load(const fs::path &path) {
  const std::string bytes = tryReadFile(path).value_or("");
  std::string_view rest = bytes;
  return decodeMessage<Value>(rest);
}

template <class Value> Value readFrom(FILE *file) {
  std::optional<Value> value = readMessage<Value>([&](char *buffer, std::size_t size) {
    return file != nullptr && std::fread(buffer, size, 1, file) == 1;
  });
  if (!value)
    _exit(1);
  return std::move(*value);
}

/// Each product is a file of its name, so that those before a crash are kept.
Outcome runWorker(const ParseSetting &setting, const ParseInput &input, Depth depth, const Words &products,
                  double secondsBefore, const ScratchFolder &folder, const Runner &runner) {
  const std::string opening =
      encodeMessage(Preparation{setting, depth, std::max(input.text.size(), usualRoom)});
  writeFile(folder / "input", opening + encodeMessage(Request{input, products}));
  // Clang reads about 3 MB a second; ten times as long is a hang. But templates can make any text
  // take as long as the compiler did, and a slice as long as the text before it.
  const double seconds = std::max(
      5 + static_cast<double>(input.text.size() + setting.prelude.size()) / 300'000, 3 * secondsBefore);
  const std::string standIn = environmentValue("CUSHRINK_CLANG_WORKER");
  Invocation invocation{.words = {standIn.empty() ? "/proc/self/exe" : standIn, workerFlag.str()},
                        .folder = folder.path(),
                        .limits = {seconds, mostWorkerBytes},
                        .account = Account::Parser};
  if (input.text.size() <= usualRoom)
    invocation.opening = {"input", opening.size(), digestOf(opening), /*threads=*/2};
  Outcome outcome = runner.run(invocation);
  if (!outcome.succeeded() && outcome.ending != Ending::Cancelled)
    log::detail("Clang {} on the way to {}", outcome.ending == Ending::OutOfTime ? "hung" : "crashed",
                *llvm::partition_point(llvm::ArrayRef(products).drop_back(),
                                       [&](const std::string &name) { return isFile(folder / name); }));
  return outcome;
}

void makeProduct(const std::string &name, Ast &ast) {
  if (name == "review")
    save(name, reviewOf(ast));
  else if (name == "outline")
    save(name, namespaceOutlineOf(ast));
  else if (name == "graph")
    save(name, dependenciesOf(ast));
  for (const Pass &pass : cudaPasses())
    if (const auto *list = std::get_if<Pass::OnAst>(&pass.list); list != nullptr && pass.name == name)
      save(name, (*list)(ast));
}

} // namespace

Parsed listInWorker(const ParseSetting &setting, const ParseInput &input, const Products &wanted,
                    double secondsBefore, const Runner &runner) {
  Words products = wanted.passes;
  if (wanted.graph)
    products.insert(products.begin(), "graph");
  if (wanted.review)
    products.insert(products.begin(), "review");
  const ScratchFolder folder;
  const Outcome outcome = runWorker(setting, input, wanted.review ? Depth::BodiesAndFlaws : Depth::Bodies,
                                    products, secondsBefore, folder, runner);
  Parsed parsed{load<Review>(folder / "review"),
                {load<DependencyGraph>(folder / "graph")},
                outcome.succeeded() ? outcome.seconds : 0};
  for (const std::string &pass : wanted.passes)
    if (auto candidates = load<Candidates>(folder / pass))
      parsed.listing.candidates[pass] = std::move(*candidates);
  return parsed;
}

Prelude outlineInWorker(std::string text, const std::string &standard, const Runner &runner) {
  const ScratchFolder folder;
  runWorker({.standard = standard}, {text}, Depth::Declarations, {"outline"}, 0, folder, runner);
  auto outline = load<std::vector<Declared>>(folder / "outline");
  return {std::move(text), std::move(outline).value_or(std::vector<Declared>())};
}

std::optional<int> serveAsWorker(int argc, char **argv) {
  if (argc != 2 || argv[1] != workerFlag)
    return std::nullopt;
  FILE *file = std::fopen("input", "rb");
  const auto preparation = readFrom<Preparation>(file);
  Words products;
  const auto read = [&] {
    auto request = readFrom<Request>(file);
    products = std::move(request.products);
    return std::move(request.input);
  };
  // Generated code nests expressions thousands deep, and Clang recurses for each level.
  constexpr unsigned stackBytes = 1U << 28;
  llvm::thread(std::optional(stackBytes), [&] {
    withAst(preparation.setting, preparation.depth, preparation.room, read, [&](Ast &ast) {
      for (const std::string &name : products)
        makeProduct(name, ast);
      _exit(0); // Freeing the AST would take a tenth of the time.
    });
    _exit(1); // In a copy from a checkpoint, no other thread is left to end the process.
  }).join();
  return 1;
}

} // namespace cushrink

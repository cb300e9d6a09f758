#include "cushrink/reduce/worker.h"

#include "cushrink/process/reaper.h"
#include "cushrink/process/run.h"
#include "cushrink/reduce/pass_table.h"
#include "cushrink/system/log.h"

#include <llvm/Support/thread.h>

#include <cstring>
#include <unistd.h>

namespace cushrink {
namespace {

constexpr StringRef workerFlag = "--clang-worker";

/// Both ends are the same program, so values cross as their bytes. `fields` lists a type once for both
/// directions.
template <class Stream> void fields(Stream &s, Edit &v) { s(v.span, v.text, v.kind, v.copiedFrom); }
template <class Stream> void fields(Stream &s, Candidate &v) { s(v.edits, v.roots); }
template <class Stream> void fields(Stream &s, Declared &v) { s(v.span, v.inside, v.parent, v.names); }
template <class Stream> void fields(Stream &s, ParseInput &v) {
  s(v.prelude, v.text, v.standard, v.clues.suspectFunction, v.clues.suspectOffset, v.clues.avoidedNames);
}
template <class Stream> void fields(Stream &s, DependencyGraph &v) {
  Words names(v.demands.keys().begin(), v.demands.keys().end());
  auto nodes =
      llvm::to_vector(llvm::map_range(names, [&](StringRef name) { return v.demands.lookup(name); }));
  s(v.parts, v.thresholds, v.edges, names, nodes);
  for (const auto [name, node] : llvm::zip(names, nodes))
    v.demands[name] = node;
}

template <bool Reads> struct Stream {
  std::string bytes;
  std::size_t position = 0;

  template <class... Values> void operator()(Values &...values) { (pass(values), ...); }

  void raw(void *data, std::size_t size) {
    if constexpr (Reads)
      bytes.copy(static_cast<char *>(data), size, std::exchange(position, position + size));
    else if (size != 0)
      bytes.append(static_cast<const char *>(data), size);
  }

  template <class Value> void pass(Value &value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      pass(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>)
        raw(value.data(), size * sizeof value[0]);
      else
        llvm::for_each(value, [&](auto &element) { pass(element); });
    } else {
      fields(*this, value);
    }
  }
};

template <class Value> void save(const fs::path &path, Value value) {
  Stream<false> out;
  out(value);
  writeAtomically(path, out.bytes);
}

template <class Value> std::optional<Value> load(const fs::path &path) {
  auto bytes = tryReadFile(path);
  if (!bytes)
    return std::nullopt;
  Value value{};
  Stream<true>{std::move(*bytes)}(value);
  return value;
}

/// Each product is a file of its name, so that those before a crash are kept.
ScratchFolder runWorker(const ParseInput &input, const Words &products, const std::stop_token &cancel = {}) {
  ScratchFolder folder;
  save(folder / "input", input);
  // Clang reads about 3 MB a second; ten times as long is a hang.
  const double seconds = 5 + static_cast<double>(input.text.size() + input.prelude.size()) / 300'000;
  const std::string standIn = environmentValue("CUSHRINK_CLANG_WORKER");
  Invocation invocation{.words = {standIn.empty() ? "/proc/self/exe" : standIn, workerFlag.str()},
                        .folder = folder.path(),
                        .limits = {seconds, 8ULL << 30},
                        .account = Account::Clang};
  llvm::append_range(invocation.words, products);
  if (const Outcome outcome = run(invocation, cancel);
      !outcome.succeeded() && outcome.ending != Ending::Cancelled)
    log::detail("Clang {} on the way to {}", outcome.ending == Ending::OutOfTime ? "hung" : "crashed",
                *llvm::partition_point(llvm::ArrayRef(products).drop_back(),
                                       [&](const std::string &name) { return isFile(folder / name); }));
  return folder;
}

void makeProduct(const std::string &name, Ast &ast) {
  if (name == "review")
    save(name, reviewOf(ast));
  else if (name == "outline")
    save(name, namespaceOutlineOf(ast));
  else if (name == "graph")
    save(name, dependenciesOf(ast));
  for (const Pass &pass : passesFor(Language::Cuda))
    if (const auto *list = std::get_if<Pass::OnAst>(&pass.list); list != nullptr && pass.name == name)
      save(name, (*list)(ast));
}

} // namespace

Listing listInWorker(const ParseInput &input, const Words &passes, bool withGraph) {
  Words products = passes;
  if (withGraph)
    products.insert(products.begin(), "graph");
  if (input.text.size() <= mostReviewedBytes)
    products.insert(products.begin(), "review");
  const ScratchFolder folder = runWorker(input, products);
  Listing listing{load<DependencyGraph>(folder / "graph"), load<Review>(folder / "review")};
  for (const std::string &pass : passes)
    if (auto candidates = load<Candidates>(folder / pass))
      listing.candidates[pass] = std::move(*candidates);
  return listing;
}

std::optional<Review> reviewInWorker(const ParseInput &input, const std::stop_token &cancel) {
  return load<Review>(runWorker(input, {"review"}, cancel) / "review");
}

Prelude outlineInWorker(std::string text, const std::string &standard) {
  auto outline =
      load<std::vector<Declared>>(runWorker({.text = text, .standard = standard}, {"outline"}) / "outline");
  return {std::move(text), std::move(outline).value_or(std::vector<Declared>())};
}

std::optional<int> serveAsWorker(int argc, char **argv) {
  if (argc < 3 || argv[1] != workerFlag)
    return std::nullopt;
  const Words products(argv + 2, argv + argc);
  const auto input = load<ParseInput>("input");
  Depth depth = products.front() == "review" ? Depth::BodiesAndFlaws : Depth::Bodies;
  depth = products.front() == "outline" ? Depth::Declarations : depth;
  // Generated code nests expressions thousands deep, and Clang recurses for each level.
  constexpr unsigned stackBytes = 1U << 28;
  llvm::thread(std::optional(stackBytes), [&] {
    withAst(input.value_or(ParseInput()), depth, [&](Ast &ast) {
      for (const std::string &name : products)
        makeProduct(name, ast);
      _exit(0); // Freeing the AST would take a tenth of the time.
    });
  }).join();
  return 1;
}

} // namespace cushrink

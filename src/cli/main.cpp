#include "cushrink/reduce/reduction.h"
#include "cushrink/reduce/failure_target.h"
#include "cushrink/reduce/worker.h"
#include "cushrink/system/log.h"
#include "cushrink/system/stopwatch.h"
#include "cushrink/process/stop.h"
using namespace cushrink;
int main(int argc, char **argv) {
  if (auto s = serveAsWorker(argc, argv)) return *s;
  scratchRoot(); handleStopSignals(); log::setLevel(log::Level::Verbose); Stopwatch w;
  try {
  Task task{parseCommand(Words(argv+2, argv+argc), fs::current_path())};
  task.toolkit = bindToolkit(task.command, argv[1]); task.jobs = 2; task.conditions.limits.seconds=200;
  Compile c = findFailure(task.command, task.conditions);
  if (!c.observation.failure) { puts(c.observation.output.c_str()); return 1; }
  log::info("{} {}", c.observation.failure->signature, w.seconds());
  auto t = failureTarget(task, c);
  ReductionOptions o{.jobs=2}; o.improved=[](const Source&s,const Command&){ writeFile("/tmp/w/best.cu", s.text);};
  Reduction r = reduce(*t, o);
  printf("%s// %s\n// RESULT %zu tokens %zu tests %.1f s (one %.1f) clang %.1f own %.1f compiler %.1f\n", r.repro.text.c_str(), llvm::join(r.repro.command.flags()," ").c_str(), countTokens(r.repro.text), r.tests, w.seconds(), c.observation.seconds, spentBy(Account::Clang).cpuSeconds, spentByThisProcess().cpuSeconds, spentBy(Account::Compiler).cpuSeconds);
  } catch (const std::exception &e) { puts(e.what()); }
}

// A stand-in for cicc, for the benchmark of -j. The first time that it sees an input, it runs CICC and keeps
// the result and the CPU time in the folder CACHE. After that it sleeps for that time and gives the result, and
// takes so little of a core that sixteen of it fit on two.

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t key = 0xcbf29ce484222325;

static void addToKey(int byte) { key = (key ^ (uint64_t)byte) * 0x100000001b3; }

static FILE *openKept(const char *suffix, const char *mode) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%016llx.%s", CACHE, (unsigned long long)key, suffix);
  return fopen(path, mode);
}

static void copyAndClose(FILE *from, FILE *to) {
  for (int byte = 0; from != NULL && to != NULL && (byte = getc(from)) != EOF;)
    putc(byte, to);
  if (from != NULL)
    fclose(from);
  if (to != NULL)
    fclose(to);
}

static int runAndKeep(char **words, const char *output) {
  // A test that is always cancelled is never kept, and should not take a core while it waits for that.
  if (access(CACHE "/warm", F_OK) == 0)
    usleep(100000);
  FILE *misses = fopen(CACHE "/misses", "a");
  putc('\n', misses);
  fclose(misses);
  FILE *log = openKept("log", "w");
  const pid_t child = fork();
  if (child == 0) {
    dup2(fileno(log), STDOUT_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    execv(CICC, words);
    _exit(127);
  }
  int status = 0;
  struct rusage usage;
  wait4(child, &status, 0, &usage);
  status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  copyAndClose(fopen(output, "r"), openKept("ptx", "w"));
  FILE *result = openKept("result", "w");
  fprintf(result, "%d %ld\n", status,
          (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
              usage.ru_stime.tv_usec);
  fclose(result);
  return status;
}

int main(int count, char **words) {
  const char *input = "/";
  const char *output = "";
  for (int at = 1; at < count; ++at) {
    const char *dot = strrchr(words[at], '.');
    input = dot != NULL && strcmp(dot, ".ii") == 0 ? words[at] : input;
    output = strcmp(words[at - 1], "-o") == 0 ? words[at] : output;
    for (const char *letter = words[at]; strpbrk(words[at], "/.") == NULL && *letter != '\0'; ++letter)
      addToKey(*letter);
  }
  words[0] = CICC;
  // Only a test of the search has a relative path, and needs none of cicc's other files.
  FILE *text = input[0] == '/' ? NULL : fopen(input, "r");
  if (text == NULL)
    return execv(CICC, words);
  for (int byte = 0; (byte = getc(text)) != EOF;)
    addToKey(byte);

  int status = 0;
  long microseconds = 0;
  FILE *result = openKept("result", "r");
  if (result != NULL && fscanf(result, "%d %ld", &status, &microseconds) == 2) {
    usleep((useconds_t)microseconds);
    copyAndClose(openKept("ptx", "r"), status == 0 ? fopen(output, "w") : NULL);
  } else {
    status = runAndKeep(words, output);
  }
  copyAndClose(openKept("log", "r"), fdopen(STDERR_FILENO, "w"));
  return status;
}

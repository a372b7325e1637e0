/* Kernels for this processor, by the system's C compiler. */
#include "codelets/module.h"
#include "codelets/texts.h"
#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef LIST(char *) word_list;

#ifdef __x86_64__
#define PROCESSOR_FLAGS "-march=native -mprefer-vector-width=512"
#else
#define PROCESSOR_FLAGS "-mcpu=native"
#endif

/* No contraction or reordering, so the bits are those of the graph. The other flags let every loop be vectorised. */
static const char FLAGS[] =
    "-std=gnu11 -O2 -ftree-vectorize " PROCESSOR_FLAGS
    " -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd"
    " --param=loop-max-datarefs-for-datadeps=100000 --param=vect-epilogues-nomask=0 -w -pipe -fPIC -shared";

static const char *cpu_fact(struct arena *arena, const char *name) {
  char text[1 << 13] = {0}; /* the first processor's entry */
  FILE *file = fopen("/proc/cpuinfo", "re");
  size_t length = file ? fread(text, 1, sizeof text - 1, file) : 0;
  if (file) fclose(file);
  const char *line = length ? strstr(text, name) : NULL, *colon = line ? strstr(line, ": ") : NULL;
  return colon ? arena_string(arena, colon + 2, strcspn(colon + 2, "\n")) : "";
}

const char *processor_name(struct arena *arena) {
  const char *name = cpu_fact(arena, "model name");
  return *name ? name : "the CPU";
}

/* The file of the SLEEF that stpipe was linked with, or NULL. */
static const char *vector_maths(void) {
#ifdef HAVE_SLEEF
  double Sleef_exp_u10(double);
  union {
    double (*function)(double);
    void *address;
  } symbol = {Sleef_exp_u10};
  Dl_info library;
  if (dladdr(symbol.address, &library)) return library.dli_fname;
#endif
  return NULL;
}

static void add_words(struct arena *arena, word_list *words, const char *text) {
  for (size_t length; text && *(text += strspn(text, " ")); text += length) {
    length = strcspn(text, " ");
    APPEND(arena, *words, arena_string(arena, text, length));
  }
}

static word_list command(struct arena *arena) {
  word_list words = {0};
  add_words(arena, &words, getenv("STPIPE_CC"));
  if (!words.count) add_words(arena, &words, "cc");
  add_words(arena, &words, FLAGS);
  if (vector_maths()) add_words(arena, &words, "-DST_SLEEF");
  add_words(arena, &words, getenv("STPIPE_CFLAGS"));
  return words;
}

/* The compiler's size and date tell its versions apart, without the cost of running it. */
static const char *program_stamp(struct arena *arena, const char *program) {
  struct stat status;
  const char *path = getenv("PATH"), *folders = path && !strchr(program, '/') ? path : "";
  for (size_t length;; folders += length + 1) {
    length = strcspn(folders, ":");
    if (!stat(format(arena, "%.*s%s%s", (int)length, folders, length ? "/" : "", program), &status))
      return format(arena, "%lld %lld", (long long)status.st_size, (long long)status.st_mtime);
    if (!folders[length]) return "";
  }
}

static const char *identity(struct arena *arena, const struct machine *machine) {
  (void)machine;
  word_list words = command(arena);
  struct text text = text_new(arena);
  for (int i = 0; i < words.count; i++) text_print(&text, "%s ", words.at[i]);
  text_print(&text, "%s %s %s %s", program_stamp(arena, words.at[0]), processor_name(arena), cpu_fact(arena, "flags"),
             cpu_fact(arena, "Features"));
  return text.chars;
}

/* Returns whether the program succeeded. All that it prints goes to the file `log`. */
static bool run_program(struct arena *arena, char *const *words, const char *log) {
  posix_spawn_file_actions_t actions;
  pid_t child = 0;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  int cause = posix_spawnp(&child, words[0], &actions, NULL, words, environ), status = 0;
  posix_spawn_file_actions_destroy(&actions);
  if (cause)
    fail(arena->error, FAULT_MACHINE, "cannot run the C compiler '%s': %s; install one, or name it in STPIPE_CC",
         words[0], strerror(cause));
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static const char *compile(struct arena *arena, const struct module *module, const char *output) {
  const char *source = cache_temporary(arena, module->path), *log = cache_temporary(arena, module->path);
  write_file(arena, source, module->source, strlen(module->source));
  word_list words = command(arena);
  const char *rest[] = {"-o", output, "-x", "c", source, "-x", "none", "-lm", vector_maths()};
  for (int i = 0; i < COUNT_OF(rest) && rest[i]; i++) APPEND(arena, words, format(arena, "%s", rest[i]));
  APPEND(arena, words, NULL);
  bool compiled = run_program(arena, words.at, log);
  size_t length = 0;
  const char *said = read_file(arena, log, (size_t)1 << 26, &length);
  if (!compiled)
    fail(arena->error, FAULT_MACHINE, "%s could not compile the kernels:\n%s", words.at[0], said ? said : "");
  return said ? said : "";
}

static void unload(void *library) { dlclose(library); }

static void load(struct arena *arena, struct module *module, const struct processor *processor) {
  void *library = dlopen(module->path, RTLD_NOW | RTLD_LOCAL);
  if (!library) fail(arena->error, FAULT_MACHINE, "cannot load the kernels: %s", dlerror());
  arena_defer(arena, unload, library);
  for (int g = 0; g < module->plan->groups.count; g++) {
    module->kernels[g].functions[processor->slot] = dlsym(library, module->kernels[g].name);
    if (!module->kernels[g].functions[processor->slot])
      fail(arena->error, FAULT_MACHINE, "cannot load the kernels: %s", dlerror());
  }
}

static const char *probe_emulator(struct arena *arena, int number, struct machine *machine, int *count) {
  (void)arena, (void)number;
  *machine = *known_gpu("emulator");
  *count = 1;
  return NULL;
}

const struct toolchain cpu_toolchain = {"cpu", (const char *const[]){host_text, NULL}, .identity = identity,
                                        .compile = compile, .load = load};
const struct toolchain emulator_toolchain = {"emulator",
                                             (const char *const[]){host_text, emulator_text, NULL},
                                             .needs_launcher = true,
                                             .probe = probe_emulator,
                                             .identity = identity,
                                             .compile = compile,
                                             .load = load};

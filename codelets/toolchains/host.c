/* Kernels for this processor, by the system's C compiler. */
#include "codelets/module.h"
#include "codelets/texts.h"
#include "config.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __x86_64__
#define PROCESSOR_FLAGS "-march=native -mprefer-vector-width=512"
#else
#define PROCESSOR_FLAGS "-mcpu=native"
#endif

/* No contraction or reordering, so the bits are those of the graph. The other flags let every loop be vectorised:
 * clang would first unroll a loop of one vector, and leave it scalar. */
static const char FLAGS[] =
    "-std=gnu11 -O2 -ftree-vectorize " PROCESSOR_FLAGS
    " -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd -fno-unroll-loops"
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
  return library_of((void (*)(void))Sleef_exp_u10);
#else
  return NULL;
#endif
}

static void add_words(struct arena *arena, word_list *words, const char *text) {
  for (size_t length; text && *(text += strspn(text, " ")); text += length) {
    length = strcspn(text, " ");
    APPEND(arena, *words, arena_string(arena, text, length));
  }
}

/* With its costs for Zen, GCC 12 spills more vectors and loads operands again at each use, which slows heavy kernels by
 * a tenth. GCC 14 and clang are as fast either way. */
static const char *tuning_flag(void) {
#ifdef __x86_64__
  if (__builtin_cpu_is("amd")) return "-mtune=skylake-avx512";
#endif
  return NULL;
}

static word_list command(struct arena *arena) {
  word_list words = {0};
  add_words(arena, &words, getenv("STPIPE_CC"));
  if (!words.count) add_words(arena, &words, "cc");
  add_words(arena, &words, FLAGS);
  add_words(arena, &words, tuning_flag());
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
  text_print(&text, "%s %s %s %s%s%s", program_stamp(arena, words.at[0]), processor_name(arena),
             cpu_fact(arena, "flags"), cpu_fact(arena, "Features"), cpu_fact(arena, "CPU implementer"),
             cpu_fact(arena, "CPU part"));
  return text.chars;
}

static const char *compiler(struct arena *arena) { return format(arena, "the C compiler '%s'", command(arena).at[0]); }

static const char REMEDY[] = "; install one, or name it in STPIPE_CC";

static word_list job(struct arena *arena, const struct module *module, const char *source, const char *output) {
  word_list words = {0}, first = command(arena);
  if (module->is_cheap) add_words(arena, &first, "-O0");
  const char *rest[] = {"-o", output, "-x", "c", source, "-x", "none", "-lm", vector_maths()};
  APPEND(arena, words, JOB_PROGRAM);
  for (int i = 0; i < first.count; i++) APPEND(arena, words, first.at[i]);
  for (int i = 0; i < COUNT_OF(rest) && rest[i]; i++) APPEND(arena, words, rest[i]);
  return words;
}

static void unload(void *library) { dlclose(library); }

static void load_piece(struct arena *arena, struct module *module, const struct piece *piece,
                       const struct processor *processor) {
  void *library = dlopen(piece->path, RTLD_NOW | RTLD_LOCAL);
  if (!library) fail(arena->error, FAULT_MACHINE, "cannot load the kernels: %s", dlerror());
  arena_defer(arena, unload, library);
  for (int g = piece->first; g < piece->first + piece->count; g++) {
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

const struct toolchain cpu_toolchain = {"cpu",
                                        (const char *const[]){host_text, NULL},
                                        .identity = identity,
                                        .compiler = compiler,
                                        .remedy = REMEDY,
                                        .job = job,
                                        .load_piece = load_piece};
const struct toolchain emulator_toolchain = {"emulator",
                                             (const char *const[]){host_text, emulator_text, NULL},
                                             .needs_launcher = true,
                                             .probe = probe_emulator,
                                             .identity = identity,
                                             .compiler = compiler,
                                             .remedy = REMEDY,
                                             .job = job,
                                             .load_piece = load_piece};

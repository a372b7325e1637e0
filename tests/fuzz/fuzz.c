/* libFuzzer's way into each parser, through the library's own calls. scripts/fuzz builds it, names the parser in FUZZ,
 * and runs it in a folder of its own. */
#include "include/stpipe.h"
#include "io/files/safety.h"
#include "io/hdf/hdf.h"
#include "io/journal/journal.h"
#include "runtime/api/tools.h"
#include "support/files.h"
#include "support/hash.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GRID "grid = { points = [5, 4]; }; "
#define TIME "time = { dt = 0.1; steps = 2; }; "
#define FIELD "fields = { u = { initial = \"x\"; rate = \"laplace(u)\"; boundary = \"clamp\"; }; }; "

struct input {
  struct arena *arena;
  stpipe_solver *solver;
  const char *bytes; /* with a 0 after them */
  size_t size;
};

static void save(const struct input *input, const char *path, const void *bytes, size_t size, bool sealed) {
  struct draft *draft = draft_open(input->arena, path);
  if (fwrite(bytes, 1, size, draft->file) != size || fflush(draft->file)) abort();
  if (sealed) draft_seal(draft);
  draft_commit(draft, false);
}

static void run(stpipe_solver *solver, const char *pipeline) {
  stpipe_set_option(solver, "backend", "reference");
  if (!stpipe_load_string(solver, pipeline) && !stpipe_start(solver)) stpipe_step(solver, 1);
}

/* A pipeline can name files, and must stay with those in the folder. */
static void fuzz_pipeline(const struct input *input) {
  if (!strstr(input->bytes, "\"/") && !strstr(input->bytes, "..") && !strchr(input->bytes, '\\'))
    stpipe_load_string(input->solver, input->bytes);
}

/* Running would take an array as wide as the farthest offset, so long numbers are only checked. */
static void fuzz_expression(const struct input *input) {
  const char *pipeline =
      GRID TIME "parameters = { w = [1, 2, 3]; }; functions = { f = \"(a, b) -> a*d_x(b)\"; };"
                "fields = { u = { boundary = \"neumann(t)\"; }; v = { initial = [1, 2]; boundary = \"clamp\"; }; };";
  stpipe_override(input->solver, format(input->arena, "fields.u.rate=+%s", input->bytes));
  if (strchr(input->bytes, '[')) stpipe_load_string(input->solver, pipeline);
  else run(input->solver, pipeline);
}

/* What HDF5 and NetCDF hold is theirs to parse. */
static bool is_for_a_library(const struct input *input) {
  return memmem(input->bytes, input->size, "\x89HDF", 4) || !strncmp(input->bytes, "CDF", 3);
}

static void fuzz_npy(const struct input *input) {
  if (is_for_a_library(input)) return;
  save(input, "input.npy", input->bytes, input->size, false);
  static const char *const choices[] = {"", "frame = -1;", "missing = 0;", "dimensions = \"xty\";"};
  run(input->solver, format(input->arena, GRID TIME "fields = { u = { initial = { file = \"input.npy\"; %s }; }; };",
                            choices[input->size % COUNT_OF(choices)]));
}

static void fuzz_mesh(const struct input *input) {
  if (is_for_a_library(input)) return;
  save(input, "input.msh", input->bytes, input->size, false);
  run(input->solver, "mesh = { file = \"input.msh\"; storage = \"zcurve\"; }; " FIELD TIME);
}

/* Damage to the file stops at its seal, so the input also becomes the text of a checkpoint that is sealed anew. */
static void fuzz_checkpoint(const struct input *input) {
  save(input, "raw.h5", input->bytes, input->size, false);
  if (!broken_seal(input->arena, "raw.h5")) abort();
  size_t size = 0;
  const char *bytes = read_file(input->arena, "sample.h5", 1 << 20, &size);
  save(input, "input.h5", bytes, size, false);
  hid_t file = H5Fopen("input.h5", H5F_ACC_RDWR, H5P_DEFAULT);
  hid_t text = H5Aopen(file, "checkpoint", H5P_DEFAULT), type = H5Aget_type(text);
  if (H5Awrite(text, type, (const void *)&input->bytes) < 0 || H5Tclose(type) < 0 || H5Aclose(text) < 0 ||
      H5Fclose(file) < 0)
    abort();
  bytes = read_file(input->arena, "input.h5", 1 << 20, &size);
  save(input, "input.h5", bytes, size, true);
  stpipe_set_option(input->solver, "restart", "input.h5");
  run(input->solver, GRID FIELD TIME);
}

static void recover(const struct input *input, const char *bytes, size_t size) {
  save(input, "input.h5", bytes, size, false);
  int file = open("input.h5", O_RDWR | O_CLOEXEC);
  journal_recover(file);
  if ((size_t)lseek(file, 0, SEEK_END) > size || close(file)) abort();
}

/* The input as a whole file, and as a note with a right checksum after a file of zeros. */
static void fuzz_journal(const struct input *input) {
  enum { FILE_BYTES = 4096 };
  recover(input, input->bytes, input->size);
  uint64_t ending[4] = {hash_bytes(0, input->bytes, input->size), input->size};
  mempcpy(&ending[2], "stpipe journal 1", 2 * sizeof *ending);
  char *file = NEW(input->arena, char, FILE_BYTES + input->size + sizeof ending);
  recover(input, file,
          (char *)mempcpy(mempcpy(file + FILE_BYTES, input->bytes, input->size), ending, sizeof ending) - file);
}

/* Tuning results are plans. Their size chooses the machine and the grid. */
static void fuzz_plan(const struct input *input) {
  static const char *const grids[] = {"points = 5000;", "points = [90, 70];", "points = [40, 30, 20];",
                                      "points = [40, 30, 20]; storage = \"row\";"};
  const char *report = NULL;
  save(input, "input.json", input->bytes, input->size, false);
  stpipe_set_option(input->solver, "plan", "input.json");
  if (input->size % 2) set_tool_option(input->solver, "target", "sm_90");
  else stpipe_set_option(input->solver, "backend", "cpu");
  if (!stpipe_load_string(input->solver,
                          format(input->arena, "grid = { %s }; " FIELD TIME, grids[input->size / 2 % 4])))
    run_tool(input->solver, TOOL_PLAN, REPORT_JSON, &report);
}

static void fuzz(void *input) {
  static const struct {
    const char *name;
    void (*fuzz)(const struct input *);
  } parsers[] = {{"pipeline", fuzz_pipeline}, {"expression", fuzz_expression}, {"npy", fuzz_npy},
                 {"mesh", fuzz_mesh},         {"checkpoint", fuzz_checkpoint}, {"plan", fuzz_plan},
                 {"journal", fuzz_journal}};
  const char *name = getenv("FUZZ");
  int p = 0;
  while (p < COUNT_OF(parsers) && (!name || strcmp(parsers[p].name, name) != 0)) p++;
  if (p == COUNT_OF(parsers)) abort();
  parsers[p].fuzz(input);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  struct error error = {0};
  struct arena arena = {.error = &error};
  struct input input = {&arena, stpipe_create(), arena_string(&arena, (const char *)bytes, size), size};
  if (!attempt(&error, fuzz, &input)) abort();
  stpipe_destroy(input.solver);
  arena_clear(&arena);
  return 0;
}

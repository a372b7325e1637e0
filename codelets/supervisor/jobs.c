/* Runs a compiler that is a program or a library. The process ends with the job, so libraries are not told to clean up.
 */
#include "codelets/supervisor/jobs.h"

#include "codelets/supervisor/protocol.h"
#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void give_up(int status, const char *why) {
  fputs(why, stderr);
  _exit(status);
}

static char *allocate(size_t size) {
  char *memory = calloc(size + 1, 1);
  if (!memory) give_up(EXIT_FAILURE, strerror(errno));
  return memory;
}

static void print_log(char *log) {
  fputs(log, stderr);
  free(log);
}

static const char *read_source(const char *path) {
  char *source = NULL;
  FILE *file = fopen(path, "r");
  if (!file || getdelim(&source, &(size_t){0}, 0, file) < 0) give_up(EXIT_FAILURE, strerror(errno));
  fclose(file);
  return source;
}

static void write_output(const char *path, const char *binary, size_t size) {
  FILE *file = fopen(path, "w");
  if (!file || fwrite(binary, 1, size, file) != size || fclose(file)) give_up(EXIT_FAILURE, strerror(errno));
}

/* A library that is not where it was when stpipe was built is looked for in the usual places. */
static void *open_library(const char *path) {
  void *library = dlopen(path, RTLD_LAZY);
  if (!library && strchr(path, '/')) library = dlopen(strrchr(path, '/') + 1, RTLD_LAZY);
  if (!library) give_up(CANNOT_START, dlerror());
  return library;
}

static void *find(void *library, const char *prefix, const char *name, const char *form, const char *suffix) {
  char symbol[64];
  snprintf(symbol, sizeof symbol, "%s%s%s%s", prefix, name, form, suffix);
  void *function = dlsym(library, symbol);
  if (!function) give_up(CANNOT_START, dlerror());
  return function;
}

static char *fetch(void *library, const char *prefix, const char *form, void *program, size_t *size) {
  int (*measure)(void *, size_t *) = find(library, prefix, "Get", form, "Size");
  int (*get)(void *, char *) = find(library, prefix, "Get", form, "");
  if (measure(program, size)) *size = 0;
  char *bytes = allocate(*size);
  if (*size) get(program, bytes);
  return bytes;
}

/* For a card that is newer than NVRTC, it makes PTX for the last that it knows, and the driver finishes that. */
static bool fall_back_on_ptx(void *library, char **option) {
  static char older[64];
  const char *real = *option ? strstr(*option, "=sm_") : NULL;
  if (!real) return false;
  int (*count_known)(int *) = find(library, "nvrtc", "GetNumSupportedArchs", "", "");
  int (*list_known)(int *) = find(library, "nvrtc", "GetSupportedArchs", "", "");
  int count = 0, best = 0, wanted = (int)strtol(real + strlen("=sm_"), NULL, 10);
  count_known(&count);
  int known[count + 1];
  list_known(known);
  for (int i = 0; i < count; i++)
    if (known[i] <= wanted && known[i] > best) best = known[i];
  if (!best || best == wanted) return false;
  snprintf(older, sizeof older, "--gpu-architecture=compute_%d", best);
  *option = older;
  return true;
}

/* NVRTC and hiprtc differ only in their names. */
static int run_rtc(char **words) {
  const char *prefix = words[1], *form = words[2], *source = words[3], *output = words[4];
  void *library = open_library(words[0]), *program = NULL;
  int (*create)(void **, const char *, const char *, int, char **, char **) =
      find(library, prefix, "CreateProgram", "", "");
  int (*compile)(void *, int, char **) = find(library, prefix, "CompileProgram", "", "");
  int count = 0;
  while (words[5 + count]) count++;
  if (fall_back_on_ptx(library, &words[5])) form = "PTX";
  if (create(&program, read_source(source), "kernels.cu", 0, NULL, NULL)) give_up(EXIT_FAILURE, "out of memory");
  int result = compile(program, count, words + 5);
  size_t size = 0;
  print_log(fetch(library, prefix, "ProgramLog", program, &size));
  if (result) return EXIT_FAILURE;
  char *binary = fetch(library, prefix, form, program, &size);
  write_output(output, binary, size);
  free(binary);
  return EXIT_SUCCESS;
}

#ifdef HAVE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define OPENCL(name) ((__typeof__(&(name)))find(library, #name, "", "", ""))

static cl_device_id find_device(void *library, cl_uint platform, cl_uint device) {
  cl_platform_id platforms[platform + 1];
  cl_device_id devices[device + 1];
  cl_uint count = 0;
  if (OPENCL(clGetPlatformIDs)(platform + 1, platforms, &count) || count <= platform ||
      OPENCL(clGetDeviceIDs)(platforms[platform], CL_DEVICE_TYPE_ALL, device + 1, devices, &count) || count <= device)
    give_up(CANNOT_START, "the device is not listed");
  return devices[device];
}

static int run_opencl(char **words) {
  void *library = open_library(words[0]);
  cl_device_id device = find_device(library, strtoul(words[1], NULL, 10), strtoul(words[2], NULL, 10));
  cl_context context = OPENCL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  if (!context) give_up(CANNOT_START, "the device cannot be opened");
  const char *source = read_source(words[3]);
  cl_program program = OPENCL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
  cl_int result = OPENCL(clBuildProgram)(program, 1, &device, words[5], NULL, NULL);
  size_t size = 0;
  OPENCL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = allocate(size);
  OPENCL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  print_log(log);
  if (!result) result = OPENCL(clGetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  char *binary = allocate(size);
  if (!result) result = OPENCL(clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL);
  if (result) fprintf(stderr, "(error %d)", result);
  else write_output(words[4], binary, size);
  free(binary);
  return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
#endif

int run_job(char **words) {
#ifdef HAVE_OPENCL
  if (!strcmp(words[0], JOB_OPENCL)) return run_opencl(words + 1);
#endif
  if (!strcmp(words[0], JOB_RTC)) return run_rtc(words + 1);
  execvp(words[1], words + 1);
  give_up(CANNOT_START, strerror(errno));
}

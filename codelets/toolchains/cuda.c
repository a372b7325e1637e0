/* Kernels for NVIDIA GPUs. NVRTC is opened only by the compiler's process, and the driver only through the
 * runtime, so one binary starts quickly and runs where there is no GPU. */
#include "codelets/module.h"
#include "codelets/texts.h"
#include "codelets/toolchains/cubin.h"
#include "config.h"

static const char *const DIALECT[] = {cuda_like_text, nvidia_text, ptx_copies_text, NULL};

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PORTABLE_CLUSTER = 8, OLDEST_TARGET = CUDART_VERSION >= 13000 ? 75 : 50 };

static const char *const OPTIONS[] = {"--fmad=false", "--std=c++17", "--ptxas-options=-v", "--disable-warnings"};

static const char *identity(struct arena *arena, const struct machine *machine) {
  (void)machine;
  struct text text = text_new(arena);
  int version = 0;
  cudaRuntimeGetVersion(&version);
  text_print(&text, "%d %d", CUDART_VERSION, version);
  for (int i = 0; i < COUNT_OF(OPTIONS); i++) text_print(&text, " %s", OPTIONS[i]);
  return text.chars;
}

static const char *compiler(struct arena *arena) {
  (void)arena;
  return "NVRTC";
}

static const char *nvrtc_path(struct arena *arena) {
  const char *folder = getenv("STPIPE_NVRTC_DIR");
  return format(arena, "%s/libnvrtc.so.%d", folder ? folder : CUDA_LIBDIR, CUDART_VERSION / 1000);
}

/* Only the loader knows all of the usual places. */
static bool has_nvrtc(struct arena *arena) {
  const char *path = nvrtc_path(arena);
  if (!access(path, R_OK)) return true;
  void *library = dlopen(strrchr(path, '/') + 1, RTLD_LAZY);
  if (library) dlclose(library);
  return library;
}

static word_list job(struct arena *arena, const struct module *module, const char *source, const char *output) {
  word_list words = {0};
  const char *first[] = {JOB_RTC, nvrtc_path(arena), "nvrtc", "CUBIN", source, output};
  for (int i = 0; i < COUNT_OF(first); i++) APPEND(arena, words, first[i]);
  APPEND(arena, words, format(arena, "--gpu-architecture=%s", module->machine->target));
  for (int i = 0; i < COUNT_OF(OPTIONS); i++) APPEND(arena, words, OPTIONS[i]);
  return words;
}

static void check(struct arena *arena, cudaError_t result) {
  if (!result) return;
  cudaGetLastError();
  fail(arena->error, FAULT_MACHINE, "cannot load the CUDA kernels: %s", cudaGetErrorString(result));
}

static void unload(void *library) { cudaLibraryUnload(library); }

static cudaLaunchConfig_t configure(const struct kernel *kernel, int groups, cudaLaunchAttribute *attribute) {
  const struct launch_needs *needs = &kernel->needs;
  *attribute = needs->cooperation == COOPERATION_CLUSTERS
                   ? (cudaLaunchAttribute){.id = cudaLaunchAttributeClusterDimension,
                                           .val.clusterDim = {needs->cover.groups_per_tile, 1, 1}}
                   : (cudaLaunchAttribute){.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
  return (cudaLaunchConfig_t){{groups, 1, 1},
                              {kernel->needs.threads, 1, 1},
                              kernel->needs.local_bytes,
                              .attrs = attribute,
                              .numAttrs = needs->cooperation != COOPERATION_NONE};
}

/* The workgroups that the device can run at once. */
static int64_t capacity(struct arena *arena, const struct kernel *kernel, void *function) {
  int fit = 0, team = kernel->needs.cover.groups_per_tile;
  if (kernel->needs.cooperation != COOPERATION_CLUSTERS) {
    check(arena, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fit, function, kernel->needs.threads,
                                                               kernel->needs.local_bytes));
    return (int64_t)fit * kernel->group->machine->units;
  }
  cudaLaunchAttribute attribute;
  cudaLaunchConfig_t launch = configure(kernel, team, &attribute);
  check(arena, cudaFuncSetAttribute(function, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  check(arena, cudaOccupancyMaxActiveClusters(&fit, function, &launch));
  return (int64_t)fit * team;
}

static void load_kernel(struct arena *arena, cudaLibrary_t library, struct kernel *kernel, int slot) {
  cudaKernel_t function = NULL;
  check(arena, cudaLibraryGetKernel(&function, library, kernel->name));
  kernel->functions[slot] = function;
  check(arena,
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)kernel->needs.local_bytes));
  if (capacity(arena, kernel, function) < kernel->needs.together)
    fail(arena->error, FAULT_MACHINE, "the workgroups of %s do not fit on the GPU", kernel->name);
}

static void load_piece(struct arena *arena, struct module *module, const struct piece *piece,
                       const struct processor *processor) {
  cudaLibrary_t library = NULL;
  check(arena, cudaSetDevice(processor->number));
  check(arena, cudaLibraryLoadData(&library, piece_binary(arena, piece, &(size_t){0}), NULL, NULL, 0, NULL, NULL, 0));
  arena_defer(arena, unload, library);
  for (int g = piece->first; g < piece->first + piece->count; g++)
    load_kernel(arena, library, &module->kernels[g], processor->slot);
}

static int attribute(enum cudaDeviceAttr name, int number) {
  int value = 0;
  cudaDeviceGetAttribute(&value, name, number);
  return value;
}

static const char *probe(struct arena *arena, int number, struct machine *machine, int *count) {
  int driver = 0;
  struct cudaDeviceProp device;
  cudaError_t result = cudaGetDeviceCount(count);
  if (!result) result = cudaGetDeviceProperties(&device, number);
  cudaDriverGetVersion(&driver);
  if (result) return driver ? cudaGetErrorString(result) : "no NVIDIA driver is installed";
  if (10 * device.major + device.minor < OLDEST_TARGET)
    return format(arena,
                  "%s (sm_%d%d) is too old for CUDA %d, which stpipe was built with; build it with CUDA 12.8 or 12.9",
                  device.name, device.major, device.minor, CUDART_VERSION / 1000);
  if (!has_nvrtc(arena))
    return format(arena,
                  "%s needs the NVRTC of CUDA %d; install that toolkit or stencilpipe[cuda], or name its folder in "
                  "STPIPE_NVRTC_DIR",
                  device.name, CUDART_VERSION / 1000);
  *machine = gpu_like(format(arena, "sm_%d%d", device.major, device.minor));
  machine->name = format(arena, "%s", device.name);
  machine->identity = hash_bytes(0, &device.uuid, sizeof device.uuid);
  machine->units = device.multiProcessorCount;
  machine->threads = device.maxThreadsPerMultiProcessor;
  machine->local_bytes = machine->group_bytes = (int64_t)device.sharedMemPerBlockOptin;
  machine->workgroups = device.maxBlocksPerMultiProcessor;
  machine->registers = device.regsPerMultiprocessor;
  machine->cache_bytes = device.l2CacheSize;
  machine->memory_bytes = (double)device.totalGlobalMem;
  machine->cooperative = device.cooperativeLaunch;
  machine->largest_cluster = device.clusterLaunch ? GREATER(machine->largest_cluster, PORTABLE_CLUSTER) : 0;
  machine->double_rate =
      machine->single_rate / GREATER(attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, number), 1);
  set_clock(machine, attribute(cudaDevAttrClockRate, number));
  set_bandwidth(machine, attribute(cudaDevAttrMemoryClockRate, number), device.memoryBusWidth);
  return NULL;
}

static struct cudaPitchedPtr pitched(const struct copy_side *side) {
  return (struct cudaPitchedPtr){(char *)side->memory + side->offset, side->row_pitch, side->row_pitch,
                                 side->plane_pitch / side->row_pitch};
}

static const char *queue_copy(const struct copy *copy, void *stream) {
  struct cudaMemcpy3DParms box = {.srcPtr = pitched(&copy->from),
                                  .dstPtr = pitched(&copy->to),
                                  .extent = {copy->row_bytes, copy->rows, copy->planes},
                                  .kind = cudaMemcpyDefault};
  cudaError_t result = copy->planes > 1 ? cudaMemcpy3DAsync(&box, stream)
                       : copy->rows > 1
                           ? cudaMemcpy2DAsync(box.dstPtr.ptr, box.dstPtr.pitch, box.srcPtr.ptr, box.srcPtr.pitch,
                                               copy->row_bytes, copy->rows, box.kind, stream)
                           : cudaMemcpyAsync(box.dstPtr.ptr, box.srcPtr.ptr, copy->row_bytes, box.kind, stream);
  return result ? cudaGetErrorString(result) : NULL;
}

static const char *launch(const struct kernel *kernel, int slot, void *const *arrays, void *workspace, size_t zeroed,
                          const st_launch *call, void *stream) {
  void *parameters[kernel_arrays(kernel) + 2];
  list_parameters(parameters, kernel, arrays, &workspace, call);
  cudaLaunchAttribute attribute;
  cudaLaunchConfig_t configuration = configure(kernel, call->groups, &attribute);
  configuration.stream = stream;
  cudaError_t result = zeroed ? cudaMemsetAsync(workspace, 0, zeroed * sizeof(st_word), stream) : cudaSuccess;
  if (!result) result = cudaLaunchKernelExC(&configuration, kernel->functions[slot], parameters);
  return result ? cudaGetErrorString(result) : NULL;
}

const char *cuda_bus_id(struct arena *arena, int number) {
  enum { LONGEST_ID = 32 };
  char *id = NEW(arena, char, LONGEST_ID);
  return cudaDeviceGetPCIBusId(id, LONGEST_ID, number) ? NULL : id;
}

const struct toolchain cuda_toolchain = {"cuda",
                                         DIALECT,
                                         .probe = probe,
                                         .identity = identity,
                                         .compiler = compiler,
                                         .job = job,
                                         .read_usage = read_cubin_usage,
                                         .load_piece = load_piece,
                                         .launch = launch,
                                         .copy = queue_copy};

#else

const char *cuda_bus_id(struct arena *arena, int number) {
  (void)arena, (void)number;
  return NULL;
}

const struct toolchain cuda_toolchain = {"cuda", DIALECT, .absent = "this stpipe was built without CUDA"};

#endif

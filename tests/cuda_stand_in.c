/* Stands in for the CUDA runtime and driver, through LD_PRELOAD. Device memory is the host's and kernels do nothing, so
 * it shows start-up and placement, but no results.
 *
 *   STAND_IN_GPUS       each GPU's architecture, such as "90 90 80"; CUDA_VISIBLE_DEVICES chooses among them
 *   STAND_IN_LOG        a folder that gets a file EVENT-GPU-PROCESS for each GPU that is opened or launches a kernel
 *   STAND_IN_EXCLUSIVE  if it is set, only one process may open each GPU
 *   STAND_IN_GPU_MPI    if it is set, Open MPI claims to send from a GPU's memory */
#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_GPUS = 32, HEADER = 4096, TALLY_WORDS = 80, PEAK = 71 };

static int architectures[MOST_GPUS], visible[MOST_GPUS], count;
static _Atomic bool is_open[MOST_GPUS];
static _Thread_local int current;

static int read_numbers(const char *text, int *numbers) {
  int found = 0;
  for (char *end; *text; text = end + (*end != 0)) numbers[found++] = (int)strtol(text, &end, 10);
  return found;
}

__attribute__((constructor)) static void read_gpus(void) {
  const char *all = getenv("STAND_IN_GPUS"), *chosen = getenv("CUDA_VISIBLE_DEVICES");
  count = read_numbers(all ? all : "", architectures);
  for (int i = 0; i < count; i++) visible[i] = i;
  if (chosen) count = read_numbers(chosen, visible);
}

/* False if that was noted before. */
static bool note(const char *event, int process) {
  char path[1024];
  snprintf(path, sizeof path, "%s/%s-%d-%d", getenv("STAND_IN_LOG"), event, visible[current], process);
  int file = open(path, O_CREAT | O_EXCL | O_WRONLY, 0600);
  return file >= 0 && !close(file);
}

static cudaError_t open_current(void) {
  if (is_open[current]) return cudaSuccess;
  if (getenv("STAND_IN_EXCLUSIVE") && !note("owned", 0)) return cudaErrorDevicesUnavailable;
  note("opened", getpid());
  is_open[current] = true;
  return cudaSuccess;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  *flags = 0;
  *active = device < count && is_open[device];
  return device >= count;
}

int MPIX_Query_cuda_support(void) { return getenv("STAND_IN_GPU_MPI") != NULL; }

cudaError_t cudaSetDevice(int device) {
  if (device >= count) return cudaErrorInvalidDevice;
  current = device;
  return open_current();
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
  if (device >= count) return cudaErrorInvalidDevice;
  *prop = (struct cudaDeviceProp){.uuid = {{(char)visible[device]}},
                                  .totalGlobalMem = 1UL << 33,
                                  .major = architectures[visible[device]] / 10,
                                  .minor = architectures[visible[device]] % 10,
                                  .multiProcessorCount = 8,
                                  .maxThreadsPerMultiProcessor = 2048,
                                  .maxBlocksPerMultiProcessor = 32,
                                  .regsPerMultiprocessor = 65536,
                                  .sharedMemPerBlockOptin = 1 << 16,
                                  .l2CacheSize = 1 << 22,
                                  .pciBusID = visible[device]};
  snprintf(prop->name, sizeof prop->name, "Card %d", architectures[visible[device]]);
  return cudaSuccess;
}

/* An allocation is a file in memory, which another process can map. It begins with what that process must know. */
struct allocation {
  int process, file;
  size_t size;
};

static cudaError_t map(void **memory, int file, size_t size) {
  char *start = mmap(NULL, HEADER + size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  *memory = start + HEADER;
  return start == MAP_FAILED ? cudaErrorMemoryAllocation : open_current();
}

static struct allocation *allocation_of(void *memory) { return (struct allocation *)((char *)memory - HEADER); }

cudaError_t cudaMalloc(void **devPtr, size_t size) {
  int file = memfd_create("gpu", MFD_CLOEXEC);
  if (ftruncate(file, (off_t)(HEADER + size)) || map(devPtr, file, size)) return cudaErrorMemoryAllocation;
  *allocation_of(*devPtr) = (struct allocation){getpid(), file, size};
  return cudaSuccess;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *devPtr) {
  memcpy(handle, allocation_of(devPtr), sizeof(struct allocation));
  return cudaSuccess;
}

cudaError_t cudaIpcOpenMemHandle(void **devPtr, cudaIpcMemHandle_t handle, unsigned flags) {
  struct allocation theirs;
  char path[64];
  memcpy(&theirs, &handle, sizeof theirs);
  snprintf(path, sizeof path, "/proc/%d/fd/%d", theirs.process, theirs.file);
  return flags ? map(devPtr, open(path, O_RDWR | O_CLOEXEC), theirs.size) : cudaErrorInvalidValue;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Only tallies are zeroed so. No kernel will fill them, and an empty maximum would count as not finite. */
cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
  (void)stream;
  unsigned long *words = memset(devPtr, value, count);
  for (size_t at = PEAK; at < count / sizeof *words; at += TALLY_WORDS) words[at] = 1UL << 63;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
  (void)config, (void)func, (void)args;
  note("launched", getpid());
  return open_current();
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, enum cudaJitOption *jitOptions,
                                void **jitOptionsValues, unsigned numJitOptions, enum cudaLibraryOption *libraryOptions,
                                void **libraryOptionValues, unsigned numLibraryOptions) {
  (void)library, (void)jitOptions, (void)jitOptionsValues, (void)numJitOptions;
  (void)libraryOptions, (void)libraryOptionValues, (void)numLibraryOptions;
  note(memcmp(code, "\177ELF", 4) ? "ptx" : "cubin", getpid());
  return open_current();
}

/* The compiler is not told of these names, whose prototypes it knows. */
#define ANSWERS(name, parameters, ...)                                                                                 \
  int stand_in_##name parameters __asm__(#name);                                                                       \
  int stand_in_##name parameters {                                                                                     \
    __VA_ARGS__;                                                                                                       \
    return cudaSuccess;                                                                                                \
  }
#define IDLES(name) ANSWERS(name, (void), )
#define OPENS(name) ANSWERS(name, (void), open_current())

ANSWERS(cudaGetDeviceCount, (int *all), *all = count)
ANSWERS(cudaGetDevice, (int *device), *device = current)
ANSWERS(cudaDriverGetVersion, (int *version), *version = CUDART_VERSION)
ANSWERS(cudaDeviceGetAttribute, (int *value), *value = 0)
ANSWERS(cudaDeviceCanAccessPeer, (int *can), *can = 1)
ANSWERS(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *fit), *fit = 32)
ANSWERS(cudaMemGetInfo, (size_t * left, size_t *total), *left = *total = 1UL << 33)
ANSWERS(cudaHostAlloc, (void **memory, size_t size), *memory = calloc(1, size))
ANSWERS(cudaFreeHost, (void *memory), free(memory))
ANSWERS(cudaMemcpy, (void *to, const void *from, size_t size), memcpy(to, from, size))
ANSWERS(cudaMemcpyAsync, (void *to, const void *from, size_t size), memcpy(to, from, size))
OPENS(cudaFree)
ANSWERS(cudaStreamCreateWithFlags, (void **stream), *stream = &count, open_current())
ANSWERS(cudaEventCreateWithFlags, (void **event), *event = &count, open_current())
OPENS(cudaHostRegister)
IDLES(cudaHostUnregister)
IDLES(cudaIpcCloseMemHandle)
IDLES(cudaGetLastError)
IDLES(cudaDeviceEnablePeerAccess)
IDLES(cudaDeviceSynchronize)
IDLES(cudaEventDestroy)
IDLES(cudaEventQuery)
IDLES(cudaEventRecord)
IDLES(cudaEventSynchronize)
IDLES(cudaFuncSetAttribute)
IDLES(cudaLibraryGetKernel)
IDLES(cudaLibraryUnload)
IDLES(cudaMemcpyPeer)
IDLES(cudaMemcpyPeerAsync)
IDLES(cudaStreamDestroy)
IDLES(cudaStreamQuery)
IDLES(cudaStreamSynchronize)
#endif

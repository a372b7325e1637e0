#include "codelets/toolchains/gpu_runtime.h"

#include "config.h"

#include <dlfcn.h>
#include <string.h>

/* CUDA's runtime would open a GPU in order to answer, so this asks the driver, if that is loaded. */
static bool cuda_has_opened(int first, int last) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  int (*state)(int, unsigned *, int *) = driver ? dlsym(driver, "cuDevicePrimaryCtxGetState") : NULL;
  int active = 0;
  while (state && !active && first <= last && !state(first, &(unsigned){0}, &active)) first++;
  if (driver) dlclose(driver);
  return active;
}

bool gpu_is_in_use(void) { return cuda_has_opened(0, __INT_MAX__ - 1); }

#if defined(HAVE_CUDA) || defined(HAVE_HIP)
#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#else
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#endif

_Static_assert(sizeof(GPU(IpcMemHandle_t)) == sizeof(struct ticket), "a ticket is the runtime's own handle");

/* A failure is ours to handle, so a host program must not find it pending. */
static bool succeeds(GPU(Error_t) result) {
  if (result) (void)GPU(GetLastError)();
  return !result;
}

int gpu_current(void) {
  int number = -1;
#if defined(HAVE_CUDA) || defined(__HIP_PLATFORM_NVIDIA__)
  return gpu_is_in_use() && succeeds(GPU(GetDevice)(&number)) && cuda_has_opened(number, number) ? number : -1;
#else
  return succeeds(GPU(GetDevice)(&number)) ? number : -1;
#endif
}

bool gpu_select(int number) { return succeeds(GPU(SetDevice)(number)); }

void *gpu_allocate(size_t bytes) {
  void *memory = NULL;
  return succeeds(GPU(Malloc)(&memory, bytes)) ? memory : NULL;
}

void gpu_free(void *memory) { succeeds(GPU(Free)(memory)); }

bool gpu_pin(void *memory, size_t bytes) { return succeeds(GPU(HostRegister)(memory, bytes, 0)); }

void gpu_unpin(void *memory) { succeeds(GPU(HostUnregister)(memory)); }

bool gpu_copy(void *to, const void *from, size_t bytes) {
  return succeeds(GPU(Memcpy)(to, from, bytes, GPU(MemcpyDefault))) && succeeds(GPU(StreamSynchronize)(NULL));
}

bool gpu_offer(void *memory, struct ticket *ticket) {
  GPU(IpcMemHandle_t) handle = {0};
  bool is_offered = succeeds(GPU(IpcGetMemHandle)(&handle, memory));
  memcpy(ticket, &handle, sizeof handle);
  return is_offered;
}

void *gpu_accept(const struct ticket *ticket) {
  GPU(IpcMemHandle_t) handle;
  void *memory = NULL;
  memcpy(&handle, ticket, sizeof handle);
  return succeeds(GPU(IpcOpenMemHandle)(&memory, handle, GPU(IpcMemLazyEnablePeerAccess))) ? memory : NULL;
}

void gpu_give_up(void *accepted) { succeeds(GPU(IpcCloseMemHandle)(accepted)); }

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
int gpu_current(void) { return -1; }
bool gpu_select(int number) { return false; }
void *gpu_allocate(size_t bytes) { return NULL; }
void gpu_free(void *memory) {}
bool gpu_pin(void *memory, size_t bytes) { return false; }
void gpu_unpin(void *memory) {}
bool gpu_copy(void *to, const void *from, size_t bytes) { return false; }
bool gpu_offer(void *memory, struct ticket *ticket) { return false; }
void *gpu_accept(const struct ticket *ticket) { return NULL; }
void gpu_give_up(void *accepted) {}
// NOLINTEND(misc-unused-parameters)
#endif

/* Preloaded, it makes every OpenCL device deny that it has double precision. */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

enum { DOUBLE_FP_CONFIG = 0x1032 };

int clGetDeviceInfo(void *device, unsigned name, size_t size, void *value, size_t *needed) {
  __typeof__(&clGetDeviceInfo) real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
  int result = real(device, name, size, value, needed);
  if (name == DOUBLE_FP_CONFIG && value) memset(value, 0, size);
  return result;
}

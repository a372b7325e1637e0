#include "config.h"

#ifdef HAVE_OPENCL
#include "codelets/toolchains/opencl_devices.h"
#include "scheduler/tiling/workgroup.h"
#include "support/signals.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_LISTED = 64 };

/* Queries that the makers have added. */
enum { NVIDIA_MAJOR = 0x4000, NVIDIA_MINOR = 0x4001, AMD_WAVEFRONT = 0x4043, INTEL_SUBGROUP_SIZES = 0x4108 };
enum { DEVICE_UUID = 0x106A, UUID_BYTES = 16 };

static int ask_platforms(cl_device_type type, cl_device_id devices[MOST_LISTED]) {
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint platform_count = 0, count = 0;
  if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count)) return 0;
  for (cl_uint p = 0, more = 0; p < LESSER(platform_count, MOST_PLATFORMS) && count < MOST_LISTED; p++)
    if (!clGetDeviceIDs(platforms[p], type, MOST_LISTED - count, devices + count, &more))
      count = LESSER(count + more, MOST_LISTED);
  return (int)count;
}

/* The first question loads the drivers. */
static int list_devices(cl_device_type type, cl_device_id devices[MOST_LISTED]) {
  sigset_t mask = signals_save();
  int count = ask_platforms(type, devices);
  signals_restore(&mask);
  return count;
}

bool opencl_is_on_cpus(void) {
  return !list_devices(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR, (cl_device_id[MOST_LISTED]){0});
}

cl_device_id opencl_device(int number, int *count) {
  cl_device_id devices[MOST_LISTED];
  *count =
      list_devices(opencl_is_on_cpus() ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR, devices);
  return number < *count ? devices[number] : NULL;
}

int opencl_position(cl_device_id device, int *platform) {
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_device_id devices[MOST_LISTED];
  cl_uint platform_count = 0, count = 0;
  clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
  for (*platform = 0; *platform < (int)LESSER(platform_count, MOST_PLATFORMS); ++*platform) {
    if (clGetDeviceIDs(platforms[*platform], CL_DEVICE_TYPE_ALL, MOST_LISTED, devices, &count)) continue;
    for (int i = 0; i < (int)LESSER(count, MOST_LISTED); i++)
      if (devices[i] == device) return i;
  }
  return 0;
}

const char *opencl_string(struct arena *arena, cl_device_id device, cl_device_info name) {
  size_t size = 0;
  clGetDeviceInfo(device, name, 0, NULL, &size);
  char *string = NEW(arena, char, size + 1);
  clGetDeviceInfo(device, name, size, string, NULL);
  return string;
}

bool opencl_has_extension(struct arena *arena, cl_device_id device, const char *name) {
  return strstr(format(arena, " %s ", opencl_string(arena, device, CL_DEVICE_EXTENSIONS)), format(arena, " %s ", name));
}

/* An integer of either size, or 0 if the device does not know the query. */
static int64_t number_of(cl_device_id device, cl_device_info name) {
  union {
    cl_uint small;
    cl_ulong large;
  } value = {0};
  size_t size = 0;
  if (clGetDeviceInfo(device, name, sizeof value, &value, &size)) return 0;
  return size == sizeof value.small ? value.small : (int64_t)value.large;
}

static bool has_subgroups_of(struct arena *arena, cl_device_id device, int width) {
  size_t sizes[16] = {0};
  if (!opencl_has_extension(arena, device, "cl_khr_subgroup_shuffle")) return false;
  if (!opencl_has_extension(arena, device, "cl_intel_required_subgroup_size"))
    return number_of(device, AMD_WAVEFRONT) == width;
  if (clGetDeviceInfo(device, INTEL_SUBGROUP_SIZES, sizeof sizes, sizes, NULL)) return true; /* PoCL takes any */
  for (int i = 0; i < COUNT_OF(sizes); i++)
    if (sizes[i] == (size_t)width) return true;
  return false;
}

static const char *find_target(struct arena *arena, cl_device_id device, const char *name) {
  if (opencl_has_extension(arena, device, "cl_nv_device_attribute_query"))
    return format(arena, "sm_%d%d", (int)number_of(device, NVIDIA_MAJOR), (int)number_of(device, NVIDIA_MINOR));
  return strncmp(name, "gfx", 3) ? "opencl" : arena_string(arena, name, strcspn(name, ":"));
}

/* A CPU runs a workgroup's threads in a loop that every barrier breaks, so only arithmetic counts, and sweeps win. */
static void describe_as_cpu(struct machine *machine) {
  machine->double_rate = machine->single_rate = 1;
  machine->bandwidth = machine->cache_bandwidth = 1e12;
  machine->launch_seconds = 1e-8;
  machine->one_path = true; /* seen in PoCL 3.1 and 7.1 */
  machine->strips = 1;
}

static const char *choose_warp(struct arena *arena, cl_device_id device, struct machine *machine) {
  const char *asked = getenv("STPIPE_OPENCL_WARP");
  int native = (int)number_of(device, AMD_WAVEFRONT);
  if (asked && strcmp(asked, "32") != 0 && strcmp(asked, "64") != 0) return "STPIPE_OPENCL_WARP is 32 or 64";
  machine->warp = asked ? (int)strtol(asked, NULL, 10) : native == 64 ? native : 32;
  machine->shuffles =
      strncmp(machine->target, "sm_", 3) ? has_subgroups_of(arena, device, machine->warp) : machine->warp == 32;
  if (machine->shuffles) return NULL;
  machine->strips = 1;
  machine->group_bytes -= machine->group_threads * (int64_t)sizeof(st_word);
  return NULL;
}

static const char *find_lack(struct arena *arena, cl_device_id device, const char *name) {
  if (!number_of(device, CL_DEVICE_DOUBLE_FP_CONFIG))
    return format(arena, "%s has no double precision, which time and reductions need even in a single-precision run",
                  name);
  if (!opencl_has_extension(arena, device, "cl_khr_int64_extended_atomics"))
    return format(arena, "%s has no 64-bit atomic operations, which reductions need", name);
  return NULL;
}

const char *opencl_probe(struct arena *arena, int number, struct machine *machine, int *count) {
  cl_device_id device = opencl_device(number, count);
  if (!device) return "no OpenCL driver with such a device is installed";
  const char *name = opencl_string(arena, device, CL_DEVICE_NAME), *lack = find_lack(arena, device, name);
  if (lack) return lack;
  *machine = gpu_like(find_target(arena, device, name));
  machine->name = name;
  char unique[UUID_BYTES] = {(char)number};
  clGetDeviceInfo(device, DEVICE_UUID, sizeof unique, unique, NULL);
  machine->identity = hash_bytes(0, unique, sizeof unique);
  machine->largest_array = (double)number_of(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  machine->memory_bytes = (double)number_of(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  machine->units = (int)number_of(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  machine->group_threads = (int)LESSER(number_of(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), MOST_GROUP_THREADS);
  /* On an H100 the driver reports 48 KiB, but gives a workgroup all that CUDA does. */
  if (strcmp(machine->target, "sm_90") != 0)
    machine->group_bytes = LESSER(number_of(device, CL_DEVICE_LOCAL_MEM_SIZE), machine->local_bytes);
  if (!strncmp(machine->target, "sm_", 3)) machine->largest_array = 0; /* NVIDIA's allows more than it reports */
  if (opencl_is_on_cpus()) describe_as_cpu(machine);
  return choose_warp(arena, device, machine);
}

#else
#include "codelets/module.h"

bool opencl_is_on_cpus(void) { return true; }

#endif

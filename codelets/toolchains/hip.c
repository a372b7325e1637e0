/* Kernels through HIP: for AMD's GPUs, or on HIP's NVIDIA platform. */
#include "codelets/module.h"
#include "codelets/texts.h"
#include "codelets/toolchains/code_object.h"
#include "config.h"

#ifdef __HIP_PLATFORM_NVIDIA__
static const char *const DIALECT[] = {cuda_like_text, nvidia_text, ptx_copies_text, NULL};
#else
static const char *const DIALECT[] = {cuda_like_text, amd_text, NULL};
#endif

#ifdef HAVE_HIP
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <string.h>

#ifdef __HIP_PLATFORM_NVIDIA__
/* Here hiprtc is only a header over NVRTC. */
#define RTC_PREFIX "nvrtc"
#define RTC_FORM "PTX"
#define RTC_FUNCTION nvrtcCreateProgram
#define COOPERATIVE_LAUNCH cuLaunchCooperativeKernel
#define AS_HIP_ERROR hipCUResultTohipError
static const char *const OPTIONS[] = {"--fmad=false", "--std=c++17", "--disable-warnings"};

static const char *architecture_option(struct arena *arena, const char *target) {
  return strncmp(target, "sm_", 3) ? NULL : format(arena, "--gpu-architecture=compute_%s", target + 3);
}

static void describe_device(struct arena *arena, const hipDeviceProp_t *device, int number, struct machine *machine) {
  int bytes = 0;
  *machine = gpu_like(format(arena, "sm_%d%d", device->major, device->minor));
  cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, number);
  machine->local_bytes = machine->group_bytes = bytes;
}

static void allow_shared_memory(hipFunction_t function, int bytes) {
  cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

#else
#define RTC_PREFIX "hiprtc"
#define RTC_FORM "Code"
#define RTC_FUNCTION hiprtcCreateProgram
#if HIP_VERSION >= 50500000
#define COOPERATIVE_LAUNCH hipModuleLaunchCooperativeKernel
#define AS_HIP_ERROR
#endif
static const char *const OPTIONS[] = {"-O3", "-ffp-contract=off", "-std=c++17", "-w"};

static const char *architecture_option(struct arena *arena, const char *target) {
  return strncmp(target, "gfx", 3) ? NULL : format(arena, "--gpu-architecture=%s", target);
}

/* Code that names no features, such as :xnack-, runs with any. */
static void describe_device(struct arena *arena, const hipDeviceProp_t *device, int number, struct machine *machine) {
  (void)number;
  *machine = gpu_like(arena_string(arena, device->gcnArchName, strcspn(device->gcnArchName, ":")));
  machine->local_bytes = machine->group_bytes = (int64_t)device->sharedMemPerBlock;
  /* The clock of a Radeon's memory does not tell its rate. */
  if (!known_gpu(machine->target) && device->warpSize == 64)
    set_bandwidth(machine, device->memoryClockRate, device->memoryBusWidth);
}

static void allow_shared_memory(hipFunction_t function, int bytes) { (void)function, (void)bytes; }
#endif

static void restrict_to_abilities(struct machine *machine) {
  machine->largest_cluster = 0;
#ifndef COOPERATIVE_LAUNCH
  machine->cooperative = false;
#endif
}

static const char *probe(struct arena *arena, int number, struct machine *machine, int *count) {
  hipDeviceProp_t device;
  hipError_t result = hipGetDeviceCount(count);
  if (!result) result = hipGetDeviceProperties(&device, number);
  if (result) return format(arena, "HIP finds no GPU, or no driver for it (%s)", hipGetErrorString(result));
  describe_device(arena, &device, number, machine);
  machine->name = format(arena, "%s", *device.name ? device.name : machine->target);
  machine->identity = hash_bytes(0, (int[]){device.pciDomainID, device.pciBusID, device.pciDeviceID}, 3 * sizeof(int));
  machine->units = device.multiProcessorCount;
  machine->threads = device.maxThreadsPerMultiProcessor;
  machine->warp = device.warpSize;
  machine->memory_bytes = (double)device.totalGlobalMem;
  set_clock(machine, device.clockRate);
  machine->cooperative = device.cooperativeLaunch;
  return NULL;
}

static const char *identity(struct arena *arena, const struct machine *machine) {
  (void)machine;
  int major = 0, minor = 0;
  struct text text = text_new(arena);
  hiprtcVersion(&major, &minor);
  text_print(&text, "%d %d.%d", HIP_VERSION, major, minor);
  for (int i = 0; i < COUNT_OF(OPTIONS); i++) text_print(&text, " %s", OPTIONS[i]);
  return text.chars;
}

static const char *compiler(struct arena *arena) {
  (void)arena;
  return "hiprtc";
}

static word_list job(struct arena *arena, const struct module *module, const char *source, const char *output) {
  const char *architecture = architecture_option(arena, module->machine->target);
  if (!architecture)
    fail(arena->error, FAULT_MACHINE, "this stpipe's HIP is for another maker's GPUs than %s", module->machine->target);
  word_list words = {0};
  const char *first[] = {JOB_RTC,     library_of((void (*)(void))RTC_FUNCTION), RTC_PREFIX, RTC_FORM, source, output,
                         architecture};
  for (int i = 0; i < COUNT_OF(first); i++) APPEND(arena, words, first[i]);
  for (int i = 0; i < COUNT_OF(OPTIONS); i++) APPEND(arena, words, OPTIONS[i]);
  return words;
}

static void check(struct arena *arena, hipError_t result) {
  if (result) fail(arena->error, FAULT_MACHINE, "cannot load the HIP kernels: %s", hipGetErrorString(result));
}

static void unload(void *library) { (void)hipModuleUnload(library); }

static void load_kernel(struct arena *arena, hipModule_t library, struct kernel *kernel, int slot) {
  hipFunction_t function = NULL;
  int fit = 0;
  check(arena, hipModuleGetFunction(&function, library, kernel->name));
  kernel->functions[slot] = function;
  check(arena, hipFuncGetAttribute(&kernel->registers, HIP_FUNC_ATTRIBUTE_NUM_REGS, function));
  check(arena, hipFuncGetAttribute(&kernel->spilled_bytes, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function));
  allow_shared_memory(function, (int)kernel->needs.local_bytes);
  check(arena, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&fit, function, kernel->needs.threads,
                                                                  kernel->needs.local_bytes));
  if ((int64_t)fit * kernel->group->machine->units < kernel->needs.together)
    fail(arena->error, FAULT_MACHINE, "the workgroups of %s do not fit on the GPU", kernel->name);
}

static void load_piece(struct arena *arena, struct module *module, const struct piece *piece,
                       const struct processor *processor) {
  hipModule_t library = NULL;
  check(arena, hipSetDevice(processor->number));
  check(arena, hipModuleLoadData(&library, piece_binary(arena, piece, &(size_t){0})));
  arena_defer(arena, unload, library);
  for (int g = piece->first; g < piece->first + piece->count; g++)
    load_kernel(arena, library, &module->kernels[g], processor->slot);
}

static hipError_t start_kernel(const struct kernel *kernel, hipFunction_t function, int groups, void **parameters,
                               hipStream_t stream) {
  unsigned threads = kernel->needs.threads, bytes = kernel->needs.local_bytes;
#ifdef COOPERATIVE_LAUNCH
  if (kernel->needs.cooperation != COOPERATION_NONE)
    return AS_HIP_ERROR(COOPERATIVE_LAUNCH(function, groups, 1, 1, threads, 1, 1, bytes, stream, parameters));
#endif
  return hipModuleLaunchKernel(function, groups, 1, 1, threads, 1, 1, bytes, stream, parameters, NULL);
}

static hipPitchedPtr pitched(const struct copy_side *side) {
  return (hipPitchedPtr){(char *)side->memory + side->offset, side->row_pitch, side->row_pitch,
                         side->plane_pitch / side->row_pitch};
}

static const char *queue_copy(const struct copy *copy, void *stream) {
  struct hipMemcpy3DParms box = {.srcPtr = pitched(&copy->from),
                                 .dstPtr = pitched(&copy->to),
                                 .extent = {copy->row_bytes, copy->rows, copy->planes},
                                 .kind = hipMemcpyDefault};
  hipError_t result = copy->planes > 1 ? hipMemcpy3DAsync(&box, stream)
                      : copy->rows > 1
                          ? hipMemcpy2DAsync(box.dstPtr.ptr, box.dstPtr.pitch, box.srcPtr.ptr, box.srcPtr.pitch,
                                             copy->row_bytes, copy->rows, box.kind, stream)
                          : hipMemcpyAsync(box.dstPtr.ptr, box.srcPtr.ptr, copy->row_bytes, box.kind, stream);
  return result ? hipGetErrorString(result) : NULL;
}

static const char *launch(const struct kernel *kernel, int slot, void *const *arrays, void *workspace, size_t zeroed,
                          const st_launch *call, void *stream) {
  void *parameters[kernel_arrays(kernel) + 2];
  list_parameters(parameters, kernel, arrays, &workspace, call);
  hipError_t result = zeroed ? hipMemsetAsync(workspace, 0, zeroed * sizeof(st_word), stream) : hipSuccess;
  if (!result) result = start_kernel(kernel, kernel->functions[slot], call->groups, parameters, stream);
  return result ? hipGetErrorString(result) : NULL;
}

const struct toolchain hip_toolchain = {"hip",
                                        DIALECT,
                                        .probe = probe,
                                        .restrict_to_abilities = restrict_to_abilities,
                                        .identity = identity,
                                        .compiler = compiler,
                                        .job = job,
                                        .read_usage = read_code_object_usage,
                                        .describe = describe_code_object,
                                        .load_piece = load_piece,
                                        .launch = launch,
                                        .copy = queue_copy};

#else

const struct toolchain hip_toolchain = {"hip", DIALECT, .absent = "this stpipe was built without HIP"};

#endif

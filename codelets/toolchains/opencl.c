/* Kernels through OpenCL. They are compiled in a context of their own. */
#include "codelets/module.h"
#include "codelets/texts.h"
#include "config.h"
#include "scheduler/tiling/workgroup.h"

static const char *const DIALECT[] = {opencl_text, opencl_shuffles_text, ptx_copies_text, NULL};

#ifdef HAVE_OPENCL
#include "codelets/toolchains/opencl_devices.h"
#include "support/signals.h"

#include <stdlib.h>
#include <string.h>

/* OpenCL promises nothing about which workgroups run together. */
static void restrict_to_abilities(struct machine *machine) {
  machine->cooperative = false;
  machine->largest_cluster = 0;
}

static cl_device_id device_of(struct arena *arena, const struct machine *machine) {
  cl_device_id device = machine->number < 0 ? NULL : opencl_device(machine->number, &(int){0});
  if (!device) fail(arena->error, FAULT_MACHINE, "OpenCL compiles only for a device that is present");
  return device;
}

static const char *identity(struct arena *arena, const struct machine *machine) {
  cl_device_id device = device_of(arena, machine);
  return format(arena, "%s %s %s %s", opencl_string(arena, device, CL_DEVICE_NAME),
                opencl_string(arena, device, CL_DEVICE_VERSION), opencl_string(arena, device, CL_DRIVER_VERSION),
                getenv("STPIPE_OPENCL_FLAGS") ? getenv("STPIPE_OPENCL_FLAGS") : "");
}

/* OpenCL has no launch bounds, but NVIDIA's takes one limit for all kernels. */
static int register_limit(const struct module *module) {
  int limit = 0;
  for (int g = 0; g < module->plan->groups.count; g++) {
    const struct kernel *kernel = &module->kernels[g];
    limit = GREATER(limit, gpu_register_budget(module->machine, kernel->needs.threads, kernel->needs.occupancy));
  }
  return limit;
}

static const char *build_options(struct arena *arena, const struct module *module, cl_device_id device) {
  struct text options = text_new(arena);
  cl_device_fp_config single = 0;
  clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof single, &single, NULL);
  if (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) text_print(&options, "-cl-fp32-correctly-rounded-divide-sqrt ");
  else if (graph_is_single(module->plan->stages->program->graph))
    fail(arena->error, FAULT_MACHINE, "%s cannot round single-precision division correctly; use double precision",
         module->machine->name);
  if (!strncmp(module->machine->target, "sm_", 3))
    text_print(&options, "-DST_PTX -cl-nv-verbose -cl-nv-maxrregcount=%d ", register_limit(module));
  else if (module->machine->shuffles)
    text_print(&options, "-cl-std=CL%s ",
               strstr(opencl_string(arena, device, CL_DEVICE_VERSION), "OpenCL 3") ? "3.0" : "2.0");
  text_print(&options, "-w %s", getenv("STPIPE_OPENCL_FLAGS") ? getenv("STPIPE_OPENCL_FLAGS") : "");
  return options.chars;
}

static void check(struct arena *arena, cl_int result, const char *action) {
  if (result) fail(arena->error, FAULT_MACHINE, "OpenCL could not %s (error %d)", action, result);
}

static void release_context(void *context) { clReleaseContext(context); }
static void release_program(void *program) { clReleaseProgram(program); }
static void release_kernel(void *kernel) { clReleaseKernel(kernel); }

/* Returns the log. */
static const char *build(struct arena *arena, const struct module *module, cl_program program, cl_device_id device) {
  arena_defer(arena, release_program, program);
  const char *options = build_options(arena, module, device);
  sigset_t mask = signals_save(); /* a driver's compiler may install handlers when it first runs */
  cl_int result = clBuildProgram(program, 1, &device, options, NULL, NULL);
  signals_restore(&mask);
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = NEW(arena, char, size + 1);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  if (result) fail(arena->error, FAULT_MACHINE, "OpenCL could not compile the kernels (error %d):\n%s", result, log);
  return log;
}

static const char *compile(struct arena *arena, const struct module *module, const char *source, const char *output) {
  cl_int result = 0;
  cl_device_id device = device_of(arena, module->machine);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
  check(arena, result, "open the device");
  arena_defer(arena, release_context, context);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &result);
  check(arena, result, "take the source");
  const char *log = build(arena, module, program, device);
  size_t size = 0;
  check(arena, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL), "finish compiling");
  char *binary = NEW(arena, char, size);
  check(arena, clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL),
        "finish compiling");
  write_file(arena, output, binary, size);
  return log;
}

static const char *compiler(struct arena *arena) {
  (void)arena;
  return "OpenCL";
}

static word_list job(struct arena *arena, const struct module *module, const char *source, const char *output) {
  cl_device_id device = device_of(arena, module->machine);
  int platform = 0, index = opencl_position(device, &platform);
  const char *all[] = {JOB_OPENCL,
                       library_of((void (*)(void))clBuildProgram),
                       format(arena, "%d", platform),
                       format(arena, "%d", index),
                       source,
                       output,
                       build_options(arena, module, device)};
  return (word_list){arena_copy(arena, all, sizeof all), COUNT_OF(all), COUNT_OF(all)};
}

static void load_piece(struct arena *arena, struct module *module, const struct piece *piece,
                       const struct processor *processor) {
  cl_int result = 0;
  size_t size = 0;
  cl_device_id device = processor->device;
  const unsigned char *binary = (const unsigned char *)piece_binary(arena, piece, &size);
  cl_program program = clCreateProgramWithBinary(processor->context, 1, &device, &size, &binary, NULL, &result);
  check(arena, result, "load the kernels");
  build(arena, module, program, device);
  for (int g = piece->first; g < piece->first + piece->count; g++) {
    struct kernel *kernel = &module->kernels[g];
    kernel->functions[processor->slot] = clCreateKernel(program, kernel->name, &result);
    check(arena, result, "find a kernel");
    arena_defer(arena, release_kernel, kernel->functions[processor->slot]);
  }
}

static const char *problem(cl_int result) {
  switch (result) {
  case CL_SUCCESS: return NULL;
  case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the OpenCL device is out of memory";
  case CL_OUT_OF_RESOURCES:
  case CL_INVALID_WORK_GROUP_SIZE: return "a workgroup does not fit on the OpenCL device";
  default: return "the OpenCL driver refused it";
  }
}

static void set_origin(size_t origin[3], const struct copy_side *side) {
  origin[0] = side->offset % side->row_pitch;
  origin[1] = side->offset / side->row_pitch;
  origin[2] = 0;
}

static const char *queue_copy(const struct copy *copy, void *queue) {
  const struct copy_side *to = &copy->to, *from = &copy->from;
  if (copy->rows * copy->planes == 1)
    return problem(
        clEnqueueCopyBuffer(queue, from->memory, to->memory, from->offset, to->offset, copy->row_bytes, 0, NULL, NULL));
  size_t source[3], target[3], extent[3] = {copy->row_bytes, copy->rows, copy->planes}, stacked = copy->planes > 1;
  set_origin(source, from);
  set_origin(target, to);
  return problem(clEnqueueCopyBufferRect(queue, from->memory, to->memory, source, target, extent, from->row_pitch,
                                         from->plane_pitch * stacked, to->row_pitch, to->plane_pitch * stacked, 0, NULL,
                                         NULL));
}

static const char *launch(const struct kernel *kernel, int slot, void *const *arrays, void *workspace, size_t zeroed,
                          const st_launch *call, void *queue) {
  int count = kernel_arrays(kernel) + 2;
  void *parameters[count];
  list_parameters(parameters, kernel, arrays, &workspace, call);
  cl_int result = zeroed ? clEnqueueFillBuffer(queue, workspace, &(cl_uint){0}, sizeof(cl_uint), 0,
                                               zeroed * sizeof(st_word), 0, NULL, NULL)
                         : 0;
  for (int i = 0; i < count && !result; i++)
    result = clSetKernelArg(kernel->functions[slot], i, i + 1 < count ? sizeof(cl_mem) : kernel_call_bytes(kernel),
                            parameters[i]);
  size_t threads = kernel->needs.threads, all = threads * call->groups;
  return problem(
      result ? result : clEnqueueNDRangeKernel(queue, kernel->functions[slot], 1, NULL, &all, &threads, 0, NULL, NULL));
}

const struct toolchain opencl_toolchain = {"opencl",
                                           DIALECT,
                                           .probe = opencl_probe,
                                           .restrict_to_abilities = restrict_to_abilities,
                                           .identity = identity,
                                           .compiler = compiler,
                                           .job = job,
                                           .compile = compile,
                                           .load_piece = load_piece,
                                           .launch = launch,
                                           .copy = queue_copy};

#else

const struct toolchain opencl_toolchain = {"opencl", DIALECT, .absent = "this stpipe was built without OpenCL"};

#endif

/* The OpenCL devices that StarPU would use, in its order: all GPUs and accelerators, or else all CPUs. */
#ifndef CODELETS_TOOLCHAINS_OPENCL_DEVICES_H
#define CODELETS_TOOLCHAINS_OPENCL_DEVICES_H

#include "codelets/module.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* NULL if there is none of that number. */
cl_device_id opencl_device(int number, int *count);

/* Its number among all devices of its platform, by which another process finds it. */
int opencl_position(cl_device_id device, int *platform);
const char *opencl_string(struct arena *arena, cl_device_id device, cl_device_info name);
bool opencl_has_extension(struct arena *arena, cl_device_id device, const char *name);

const char *opencl_probe(struct arena *arena, int number, struct machine *machine, int *count);

#endif

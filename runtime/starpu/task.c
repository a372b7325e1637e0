#include "runtime/starpu/task.h"

#include "config.h"
#include "runtime/starpu/engine.h"

#include <fenv.h>
#include <starpu.h>
#include <string.h>

static void **record_arrays(struct record *record) { return (void **)(record + 1); }

static const char *launch_on_cpu(const struct task_context *context, struct record *record, const st_launch *call,
                                 size_t zeroed) {
  if (zeroed) memset(record->workspace, 0, zeroed * sizeof(st_word));
  host_kernel *function = (host_kernel *)record->kernel->functions[context->slot];
  char *scratch = !record->kernel->needs.divisible ? context->common : context->scratch[starpu_worker_get_id()];
  return function(record_arrays(record), record->workspace, call, scratch) ? "out of memory" : NULL;
}

/* `queue` is the GPU's. */
static const char *run_launch(const struct task_context *context, struct record *record, void *queue) {
  const struct kernel *kernel = record->kernel;
  st_launch *call = (st_launch *)(record_arrays(record) + kernel_arrays(kernel));
  const char *failure = NULL;
  for (call->phase = 0; call->phase < kernel->needs.phases && !failure; call->phase++) {
    size_t zeroed = call->phase ? 0 : kernel->needs.zeroed_words;
    failure = !context->toolchain->launch ? launch_on_cpu(context, record, call, zeroed)
                                          : context->toolchain->launch(kernel, context->slot, record_arrays(record),
                                                                       record->workspace, zeroed, call, queue);
  }
  return failure;
}

static const char *run_copies(const struct task_context *context, struct record *record, void **handles, void *queue) {
  struct copy *copies = (struct copy *)(record + 1);
  int count = (int)((record->size - sizeof *record) / sizeof *copies);
  for (int i = 0; i < count && record->handle >= 0; i++) {
    const struct starpu_vector_interface *vector = handles[record->handle];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU gives addresses as integers */
    void *packed = (void *)(context->toolchain == &opencl_toolchain ? vector->dev_handle : vector->ptr);
    (record->kind == RECORD_PACK ? &copies[i].to : &copies[i].from)->memory = packed;
  }
  if (context->packer && record->kind != RECORD_COPY)
    return packer_launch(context->packer, context->slot, copies, count, queue);
  const char *failure = NULL;
  for (int i = 0; i < count && !failure; i++) {
    if (context->toolchain->copy) failure = context->toolchain->copy(&copies[i], queue);
    else copy_on_host(&copies[i]);
  }
  return failure;
}

static void *own_queue(const struct toolchain *toolchain) {
  void *queue = NULL;
  (void)toolchain;
#ifdef HAVE_CUDA
  if (toolchain == &cuda_toolchain) queue = starpu_cuda_get_local_stream();
#endif
#ifdef HAVE_HIP
  if (toolchain == &hip_toolchain) queue = starpu_hip_get_local_stream();
#endif
#ifdef HAVE_OPENCL
  if (toolchain == &opencl_toolchain) starpu_opencl_get_current_queue((cl_command_queue *)&queue);
#endif
  return queue;
}

static void run_records(void **handles, struct task_header *header) {
  struct task_context *context = header->context;
  void *queue = own_queue(context->toolchain);
  trace_start(header->event);
  for (size_t at = sizeof *header; at < header->size && !context->failure;) {
    struct record *record = (struct record *)((char *)header + at);
    const char *failure = record->kind == RECORD_LAUNCH ? run_launch(context, record, queue)
                                                        : run_copies(context, record, handles, queue);
    if (failure) context->failure = failure;
    at += record->size;
  }
}

/* The workers of a host's own StarPU have its traps and its rounding. */
static void run_task(void **handles, void *header) {
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  run_records(handles, header);
  fesetenv(&environment);
}

#ifdef HAVE_CUDA
#define ON_CUDA .cuda_funcs = {run_task}, .cuda_flags = {STARPU_CUDA_ASYNC},
#else
#define ON_CUDA
#endif
#ifdef HAVE_HIP
#define ON_HIP .hip_funcs = {run_task}, .hip_flags = {STARPU_HIP_ASYNC},
#else
#define ON_HIP
#endif
#ifdef HAVE_OPENCL
#define ON_OPENCL .opencl_funcs = {run_task}, .opencl_flags = {STARPU_OPENCL_ASYNC},
#else
#define ON_OPENCL
#endif
#define CODELET(title)                                                                                                 \
  { .name = (title), .nbuffers = STARPU_VARIABLE_NBUFFERS, .cpu_funcs = {run_task}, ON_CUDA ON_HIP ON_OPENCL }

struct starpu_codelet *codelet_new(struct arena *arena, const char *name) {
  return arena_copy(arena, &(struct starpu_codelet)CODELET(name), sizeof(struct starpu_codelet));
}

struct starpu_codelet *codelet_of_batches(void) {
  static struct starpu_codelet codelet = CODELET("several kernels");
  return &codelet;
}

struct starpu_codelet *codelet_of_copies(void) {
  static struct starpu_codelet codelet = CODELET("copies");
  return &codelet;
}

void end_task(void *header) {
  struct task_header *ended = header;
  struct flight *flight = ended->context->flight;
  trace_end(ended->event);
  ended->in_flight = false;
  flight_count(flight, -1);
}

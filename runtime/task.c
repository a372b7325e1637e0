#include "runtime/task.h"

#include "config.h"

#include <starpu.h>
#include <string.h>

static void zero_box(const struct task_context *context, char *array, const st_launch *launch) {
  struct box rows = {{launch->lo[0], launch->lo[1], launch->lo[2]}, {launch->lo[0], launch->hi[1], launch->hi[2]}};
  FOR_POINTS(point, rows)
    memset(array + layout_offset(context->layout, point) * context->element_size, 0,
           (launch->hi[0] - launch->lo[0] + 1) * context->element_size);
}

static size_t words_to_zero(struct record *record) {
  return record_launch(record)->phase ? 0 : record->kernel->zeroed_words;
}

static const char *run_on_cpu(const struct task_context *context, struct record *record) {
  if (!record->kernel) {
    zero_box(context, record_arrays(record)[0], record_launch(record));
    return NULL;
  }
  if (words_to_zero(record)) memset(record->tallies, 0, words_to_zero(record) * sizeof(st_word));
  host_kernel *function = (host_kernel *)record->kernel->functions[0];
  char *scratch = record->kernel->group->shape.team ? context->common : context->scratch[starpu_worker_get_id()];
  return function(record_arrays(record), record->tallies, record_launch(record), scratch) ? "out of memory" : NULL;
}

static void run_records(struct task_header *header, const char *(*run)(const struct task_context *, struct record *)) {
  for (size_t at = sizeof *header; at < header->size && !header->context->failure;) {
    struct record *record = (struct record *)((char *)header + at);
    const char *failure = NULL;
    for (int *phase = &record_launch(record)->phase; !failure && *phase < (record->kernel ? record->kernel->phases : 1);
         ++*phase)
      failure = run(header->context, record);
    if (failure) header->context->failure = failure;
    at += record->size;
  }
}

static void cpu_function(void **handles, void *header) {
  (void)handles;
  run_records(header, run_on_cpu);
}

#if defined(HAVE_CUDA) || defined(HAVE_HIP) || defined(HAVE_OPENCL)
static void *own_queue(const struct toolchain *toolchain) {
  void *queue = NULL;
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

static const char *run_on_gpu(const struct task_context *context, struct record *record) {
  (void)context;
  const struct toolchain *toolchain = record->kernel->toolchain;
  return toolchain->launch(record->kernel, 0, record_arrays(record), record->tallies, words_to_zero(record),
                           record_launch(record), own_queue(toolchain));
}

static void gpu_function(void **handles, void *header) {
  (void)handles;
  run_records(header, run_on_gpu);
}
#endif

struct starpu_codelet *launch_codelet(void) {
  static struct starpu_codelet codelet = {
      .name = "stpipe",
      .nbuffers = STARPU_VARIABLE_NBUFFERS,
      .cpu_funcs = {cpu_function},
#ifdef HAVE_CUDA
      .cuda_funcs = {gpu_function},
      .cuda_flags = {STARPU_CUDA_ASYNC},
#endif
#ifdef HAVE_HIP
      .hip_funcs = {gpu_function},
      .hip_flags = {STARPU_HIP_ASYNC},
#endif
#ifdef HAVE_OPENCL
      .opencl_funcs = {gpu_function},
      .opencl_flags = {STARPU_OPENCL_ASYNC},
#endif
  };
  return &codelet;
}

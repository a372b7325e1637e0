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

static const char *run_on_cpu(const struct task_context *context, struct record *record) {
  if (!record->kernel) {
    zero_box(context, record_arrays(record)[0], record_launch(record));
    return NULL;
  }
  if (record->tallies && !record_launch(record)->phase)
    memset(record->tallies, 0, record->kernel->zeroed_words * sizeof(st_word));
  host_kernel *function = (host_kernel *)record->kernel->function;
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

#ifdef HAVE_CUDA
static const char *run_on_cuda(const struct task_context *context, struct record *record) {
  (void)context;
  return cuda_launch(record->kernel, record_arrays(record), record->tallies, record_launch(record),
                     starpu_cuda_get_local_stream());
}

static void cuda_function(void **handles, void *header) {
  (void)handles;
  run_records(header, run_on_cuda);
}
#endif

struct starpu_codelet *launch_codelet(void) {
  static struct starpu_codelet codelet = {
      .name = "stpipe",
      .nbuffers = STARPU_VARIABLE_NBUFFERS,
      .cpu_funcs = {cpu_function},
#ifdef HAVE_CUDA
      .cuda_funcs = {cuda_function},
      .cuda_flags = {STARPU_CUDA_ASYNC},
#endif
  };
  return &codelet;
}

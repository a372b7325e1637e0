/* Memory where the workers compute. */
#include "config.h"
#include "runtime/starpu/limits.h"
#include "runtime/starpu/workers.h"

#include <starpu.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { STAGGER = 9 * 64, STAGGERED_ARRAYS = 7, LONGEST_FACTS = 1 << 14 };

double host_memory(void) {
  struct sysinfo system;
  return fmin(allowed_bytes(""), sysinfo(&system) ? INFINITY : (double)system.totalram * system.mem_unit);
}

void workers_expect_room(const struct workers *workers, double bytes) {
  double room = workers->kind >= WORKER_CUDA ? (double)starpu_memory_get_total(workers->memory_node) : host_memory();
  if (room > 0 && bytes > room)
    fail(workers->arena->error, FAULT_MACHINE,
         "the run needs %.0f bytes (%.1f GiB) of %s memory, and there are %.1f GiB", bytes, bytes / 0x1p30,
         workers->kind >= WORKER_CUDA ? "GPU" : "main", room / 0x1p30);
}

double workers_free_bytes(const struct workers *workers, struct arena *arena, double held) {
  if (workers->kind >= WORKER_CUDA) return (double)starpu_memory_get_total(workers->memory_node) - held;
  const char *facts = read_file(arena, "/proc/meminfo", LONGEST_FACTS, &(size_t){0}),
             *name = "MemAvailable:", *line = facts ? strstr(facts, name) : NULL;
  return fmin(line ? 1024 * strtod(line + strlen(name), NULL) : INFINITY, host_memory() - held);
}

struct allocation {
  struct workers workers;
  char *start;
  size_t bytes;
};

static void release(void *context) {
  struct allocation *allocation = context;
  if (allocation->workers.kind == WORKER_NONE) free(allocation->start);
  else starpu_free_on_node_flags(allocation->workers.memory_node, (uintptr_t)allocation->start, allocation->bytes, 0);
}

void *workers_allocate(const struct workers *workers, struct arena *arena, size_t bytes) {
  const size_t page_size = sysconf(_SC_PAGESIZE);
  if (workers->largest_array && (double)bytes > workers->largest_array)
    fail(arena->error, FAULT_MACHINE,
         "an array of %zu bytes is more than the %.0f that this device allows in one piece; cut the grid with --blocks",
         bytes, workers->largest_array);
  struct allocation *allocation = NEW(arena, struct allocation, 1);
  *allocation = (struct allocation){*workers, NULL, workers->kind >= WORKER_CUDA ? bytes : bytes + 3 * page_size};
  if (workers->kind == WORKER_NONE) allocation->start = calloc(1, allocation->bytes);
  else /* NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU gives addresses as integers */
    allocation->start = (char *)starpu_malloc_on_node_flags(workers->memory_node, allocation->bytes, 0);
  if (!allocation->start)
    fail(arena->error, FAULT_MACHINE, "out of memory: an array of %zu bytes does not fit on the device", bytes);
  arena_defer(arena, release, allocation);
  if (workers->kind >= WORKER_CUDA) return allocation->start;
  char *page = allocation->start + (page_size - (uintptr_t)allocation->start % page_size) % page_size;
  madvise(page, bytes + page_size, MADV_HUGEPAGE);
  /* Arrays that start at the same place in a page would compete for the same cache sets. */
  return page + ARRAY_SLACK + STAGGER * (hash_bytes(0, &page, sizeof page) % STAGGERED_ARRAYS);
}

/* StarPU's own copies to and from an OpenCL device work only on that device's worker. */
static void copy_with_host(const struct workers *workers, void *memory, size_t offset, size_t bytes, void *room,
                           bool fetches) {
  int failed = 0;
#ifdef HAVE_OPENCL
  cl_command_queue queue = NULL;
  if (workers->kind == WORKER_OPENCL) starpu_opencl_get_queue(workers->processor.number, &queue);
  if (queue)
    failed = fetches ? clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, bytes, room, 0, NULL, NULL)
                     : clEnqueueWriteBuffer(queue, memory, CL_TRUE, offset, bytes, room, 0, NULL, NULL);
#endif
  if (workers->kind != WORKER_OPENCL)
    failed = fetches ? starpu_interface_copy((uintptr_t)memory, offset, workers->memory_node, (uintptr_t)room, 0,
                                             STARPU_MAIN_RAM, bytes, NULL)
                     : starpu_interface_copy((uintptr_t)room, 0, STARPU_MAIN_RAM, (uintptr_t)memory, offset,
                                             workers->memory_node, bytes, NULL);
  if (failed) fail(workers->arena->error, FAULT_MACHINE, "cannot copy %s the device", fetches ? "from" : "to");
}

void *workers_fetch(const struct workers *workers, void *memory, size_t offset, size_t bytes, void *room) {
  if (workers->kind < WORKER_CUDA) return (char *)memory + offset;
  copy_with_host(workers, memory, offset, bytes, room, true);
  return room;
}

/* CUDA may return from a copy out of pageable memory before the copy has landed; a fetch after it waits for that. */
void workers_put(const struct workers *workers, void *memory, size_t offset, size_t bytes, void *room) {
  copy_with_host(workers, memory, offset, bytes, room, false);
  copy_with_host(workers, memory, offset, 1, room, true);
}

void *workers_constant(const struct workers *workers, struct arena *arena, void *data, size_t bytes) {
  if (workers->kind < WORKER_CUDA) return data;
  void *memory = workers_allocate(workers, arena, bytes);
  workers_put(workers, memory, 0, bytes, data);
  return memory;
}

static void unregister(void *handle) { starpu_data_unregister_no_coherency(handle); }

/* StarPU would hang if it could not allocate a handle's memory itself. */
void *workers_vector(const struct workers *workers, struct arena *arena, void *memory, size_t elements, size_t size) {
  starpu_data_handle_t handle = NULL;
  starpu_vector_data_register(&handle, (int)workers->memory_node, (uintptr_t)memory, elements, size);
  arena_defer(arena, unregister, handle);
  return handle;
}

static void release_fetched(void *vector) { starpu_data_release_on_node(vector, starpu_data_get_home_node(vector)); }

void workers_fetch_early(const struct workers *workers, void *vector) {
  starpu_data_acquire_on_node_cb(vector, (int)workers->memory_node, STARPU_R, release_fetched, vector);
}

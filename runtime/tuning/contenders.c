#include "runtime/tuning/contenders.h"

#include <poll.h>

struct contender *contender_start(struct executor *executor, struct arena *arena, const struct plan *plan,
                                  bool at_low_priority) {
  struct contender *contender = NEW(arena, struct contender, 1);
  *contender = (struct contender){plan, .arena = arena_child(arena)};
  contender->module = generate(executor, contender->arena, plan);
  if (!executor->context->ranks.local_rank)
    contender->compilation = compilation_start(contender->arena, &executor->cache, contender->module, at_low_priority,
                                               compile_limit(executor, plan));
  return contender;
}

void contender_poll(struct executor *executor, struct contender *contender, double seconds) {
  if (contender->is_compiled) return;
  /* The other ranks would spin in the exchange, on cores that the compilers need. */
  if (!contender->compilation) poll(NULL, 0, (int)(1e3 * seconds));
  bool is_busy = contender->compilation && !compilation_wait(contender->compilation, seconds);
  contender->is_compiled = ranks_largest(&executor->context->ranks, is_busy) == 0;
  if (contender->is_compiled && !contender->compilation &&
      !module_is_cached(contender->arena, &executor->cache, contender->module))
    contender->module->failure = "its kernels did not compile";
}

struct reservation {
  struct executor *executor;
  const struct contender *contender;
};

/* Half of the free memory is left to the rest of the machine, and to the run's own later needs. */
static void reserve(void *context) {
  const struct reservation *reservation = context;
  struct executor *executor = reservation->executor;
  const struct pool *pool = executor->store.pools;
  double more = (arrays_needed(executor, reservation->contender->executable) - pool->buffers.count) *
                pool_buffer_bytes(pool),
         sharers =
             executor->workers->kind < WORKER_CUDA ? executor->context->ranks.local_count : executor->workers->sharers;
  if (more > 0 && 2 * more * sharers > workers_free_bytes(executor->workers, reservation->contender->arena,
                                                          sharers * store_bytes(&executor->store)))
    fail(&executor->context->error, FAULT_MACHINE, "too little memory is free");
  ranks_call_roll(&executor->context->ranks);
  reserve_arrays(executor, reservation->contender->executable);
}

bool contender_load(struct executor *executor, struct contender *contender, const struct plan *rival) {
  const double hopeless = 2.5;
  struct store *store = &executor->store;
  contender->buffers_before = NEW(contender->arena, int, grid_count(store->graph));
  for (int grid = 0; grid < grid_count(store->graph); grid++)
    contender->buffers_before[grid] = store->pools[grid].buffers.count;
  if (compiled_plan(executor, contender->arena, contender->module).seconds > hopeless * rival->seconds) return false;
  contender->executable = load_module(executor, contender->arena, contender->module);
  return contender->executable &&
         ranks_attempt(&executor->context->ranks, reserve, &(struct reservation){executor, contender});
}

void contender_take_over(struct stepper *stepper, const struct contender *contender) {
  const struct program *first_stage = stepper->pipeline->first_stage;
  bool reused = stepper->executor->step->module->plan->reuses;
  if (contender->plan->reuses && !reused) run_helper(stepper, first_stage);
  for (int i = 0; reused && !contender->plan->reuses && i < first_stage->results.count; i++)
    store_assign(stepper->store, first_stage->results.at[i].slot, NULL);
  stepper->executor->step = contender->executable;
}

/* A trace refers to the names of the kernels that have run. */
void contender_drop(struct executor *executor, struct contender *contender) {
  if (contender->arena && !(contender->executable && executor->store.trace)) arena_clear(contender->arena);
}

void contender_return_arrays(struct executor *executor, const struct contender *contender) {
  store_wait(&executor->store);
  for (int grid = 0; grid < grid_count(executor->store.graph); grid++)
    pool_trim(&executor->store.pools[grid], contender->buffers_before[grid]);
}

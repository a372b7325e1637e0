/* The public function that gives a plan alone. */
#include "runtime/api/solver.h"
#include "scheduler/search/wavefront.h"

enum { MOST_ACCESSES = 4096, LARGEST_INDEX_BYTES = 1 << 30 };

struct order {
  int64_t size, index_bytes;
  const stpipe_access *accesses;
  int count;
  const stpipe_piece **pieces;
  int64_t *piece_count;
};

static struct array_use read_access(stpipe_solver *solver, const struct order *order, const stpipe_access *access) {
  require(&solver->context,
          access->stage >= 0 && access->stage < MOST_ACCESSES && access->array >= 0 &&
              access->reach >= STPIPE_WHOLE_ARRAY,
          "an access has a stage from 0 to 4095, an array from 0, and a reach from 0 or STPIPE_WHOLE_ARRAY");
  for (const stpipe_access *other = order->accesses; other < order->accesses + order->count; other++)
    if (other->stage == access->stage && other->array == access->array && other->writes && !access->writes &&
        access->reach)
      fail(&solver->context.error, FAULT_INPUT,
           "stage %d writes array %d, so it may read that array only at its own index", access->stage, access->array);
  int64_t reach = access->reach < 0 ? UNBOUNDED : LESSER(access->reach, order->size);
  return (struct array_use){access->stage, access->array, access->writes, access->writes ? 0 : reach};
}

static void plan_stages(stpipe_solver *solver, const void *argument) {
  const struct order *order = argument;
  struct arena *arena = &solver->answers;
  require(&solver->context,
          order->accesses && order->pieces && order->piece_count && order->count > 0 && order->count <= MOST_ACCESSES,
          "a plan needs 1 to 4096 accesses, and places for its pieces and their count");
  require(&solver->context,
          order->size > 0 && order->size < UNBOUNDED && order->index_bytes > 0 &&
              order->index_bytes <= LARGEST_INDEX_BYTES,
          "the size is from 1 to 2^50, and the bytes for an index from 1 to 2^30");
  arena_clear(arena);
  struct array_use *uses = NEW(arena, struct array_use, order->count);
  int stages = 0;
  for (int i = 0; i < order->count; i++) {
    uses[i] = read_access(solver, order, &order->accesses[i]);
    stages = GREATER(stages, uses[i].stage + 1);
  }
  struct machine core = probe_cpu(arena, 1);
  const struct wavefront_stage *plan = plan_wavefronts(arena, &core, order->index_bytes, uses, order->count, stages);
  LIST(stpipe_piece) pieces = {0};
  for (int first = 0, end = 0; first < stages; first = end) {
    int64_t longest_lag = 0, width = plan[first].width;
    for (; end < stages && plan[end].group == plan[first].group; end++)
      longest_lag = GREATER(longest_lag, plan[end].lag);
    for (int64_t tile = 0; tile * width < order->size + longest_lag; tile++)
      for (int stage = first; stage < end; stage++) {
        int64_t start = tile * width - plan[stage].lag;
        stpipe_piece piece = {plan[stage].group, stage, tile, GREATER(start, 0), LESSER(start + width, order->size)};
        if (piece.first < piece.end) APPEND(arena, pieces, piece);
      }
  }
  *order->pieces = pieces.at;
  *order->piece_count = pieces.count;
}

stpipe_status stpipe_plan_stages(stpipe_solver *solver, int64_t size, int64_t index_bytes,
                                 const stpipe_access *accesses, int access_count, const stpipe_piece **pieces,
                                 int64_t *piece_count) {
  return guarded(solver, plan_stages, &(struct order){size, index_bytes, accesses, access_count, pieces, piece_count});
}

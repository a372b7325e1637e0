#include "runtime/arrays/state_copy.h"

struct held_state *held_state_new(struct arena *arena, struct store *store) {
  return arena_copy(arena, &(struct held_state){store, NEW(arena, struct buffer *, store->slot_count)},
                    sizeof(struct held_state));
}

void hold_state(struct held_state *held) {
  release_state(held);
  for (int slot = 0; slot < held->store->slot_count; slot++) held->slots[slot] = buffer_use(held->store->slots[slot]);
}

void return_to_state(const struct held_state *held) {
  for (int slot = 0; slot < held->store->slot_count; slot++)
    if (held->slots[slot]) store_assign(held->store, slot, buffer_use(held->slots[slot]));
}

void release_slot(struct held_state *held, int slot) {
  store_release(held->slots[slot]);
  held->slots[slot] = NULL;
}

void release_state(struct held_state *held) {
  for (int slot = 0; slot < held->store->slot_count; slot++) release_slot(held, slot);
}

static struct outside *array_of(const struct state_copy *copy, int result, int part) {
  return &copy->arrays[result * copy->store->pools->parts.count + part];
}

struct state_copy *state_copy_new(struct arena *arena, struct store *store, const struct program *program) {
  struct state_copy *copy = NEW(arena, struct state_copy, 1);
  int count = program->results.count * store->pools->parts.count;
  size_t size = grid_element_size(store->domain);
  *copy = (struct state_copy){store, program, NEW(arena, struct outside, count),
                              arena_allocate(arena, PIECE_ELEMENTS, size)};
  double bytes = 0;
  for (int i = 0; i < count; i++) {
    const struct result *result = &program->results.at[i / store->pools->parts.count];
    copy->arrays[i].layout = layout_dense(
        box_overlap(result->box, slot_pool(store, result->slot)->parts.at[i % store->pools->parts.count].own));
    bytes += (double)(copy->arrays[i].layout.elements * size);
  }
  /* There may be another copy, and on a CPU the two states of a step are there too. */
  int states = count && store->pools->parts.at->workers->kind >= WORKER_CUDA ? 2 : 4;
  workers_expect_room(&(struct workers){.arena = arena, .kind = WORKER_CPU},
                      states * bytes * store->ranks->local_count);
  for (int i = 0; i < count; i++) copy->arrays[i].memory = arena_allocate(arena, copy->arrays[i].layout.elements, size);
  return copy;
}

static void transfer_result(const struct state_copy *copy, int result, struct buffer *buffer, bool outward) {
  store_wait(copy->store);
  for (int p = 0; p < copy->store->pools->parts.count; p++)
    part_transfer(copy->store, p, buffer, array_of(copy, result, p), array_of(copy, result, p)->layout.box, outward);
}

void save_slots(struct state_copy *copy, struct buffer *const *slots) {
  for (int i = 0; i < copy->program->results.count; i++)
    transfer_result(copy, i, slots[copy->program->results.at[i].slot], true);
}

void load_state(const struct state_copy *copy) {
  for (int i = 0; i < copy->program->results.count; i++)
    transfer_result(copy, i, store_own_slot(copy->store, copy->program->results.at[i].slot), false);
}

/* A difference that is not a number counts as infinite. */
static double difference_in_piece(const struct state_copy *copy, const struct outside *array, struct box piece) {
  bool single = copy->store->domain->single;
  double largest = 0;
  int64_t next = 0;
  FOR_POINTS(point, piece) {
    double difference = fabs(array_element(copy->piece, single, next++) -
                             array_element(array->memory, single, layout_offset(&array->layout, point)));
    if (!(difference <= largest)) largest = isnan(difference) ? INFINITY : difference;
  }
  return largest;
}

double largest_difference(const struct state_copy *copy, int result) {
  struct store *store = copy->store;
  double largest = 0;
  store_wait(store);
  for (int p = 0; p < store->pools->parts.count; p++) {
    const struct outside *array = array_of(copy, result, p);
    struct box own = array->layout.box, corner = {{own.lo[0], own.lo[1], own.lo[2]}, {own.lo[0], own.lo[1], own.lo[2]}},
               from_zero = {{0}, {box_size(&own, 0) - 1, box_size(&own, 1) - 1, box_size(&own, 2) - 1}};
    for (struct box next = EMPTY_BOX; array->layout.elements && next_piece(&from_zero, &next);) {
      struct box piece = box_sum(next, corner);
      part_transfer(store, p, store->slots[copy->program->results.at[result].slot],
                    &(struct outside){copy->piece, layout_dense(piece), false}, piece, true);
      largest = fmax(largest, difference_in_piece(copy, array, piece));
    }
  }
  return ranks_largest(store->ranks, largest);
}

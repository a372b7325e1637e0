/* Reads inside a GPU tile. Value v is the registers v<v>[age][cell]. A cell of another thread comes by shuffle, or
 * from shared memory, where its owner published it a turn before the first such read. */
#include "codelets/emit.h"

static int shared_index(const struct shared_place *place, int cell) {
  return __builtin_popcount(place->cells & ((1U << cell) - 1));
}

/* The start of the slot that was written `turns_ago`. Where the unrolled loop goes round the ring evenly, it is known.
 */
static const char *slot_start(const struct patch *patch, int value, int turns_ago) {
  const struct shared_place *place = &patch->tiling->shared[value];
  struct arena *arena = patch->emitter->arena;
  if (place->slots == 1) return format(arena, "%" PRId64, place->offset);
  const char *turn = patch->emitter->group->shape.unroll % place->slots ? "(unsigned)turn" : "phase";
  return format(arena, "%" PRId64 " + (%s + %d) %% %d * %" PRId64, place->offset, turn, place->slots - turns_ago,
                place->slots, place->slot_size);
}

static const char *plane_element(const struct patch *patch, int value, int turns_ago, struct owner owner) {
  const struct gpu_tiling *tiling = patch->tiling;
  int thread = owner.threads[0] + owner.threads[1] * patch->emitter->group->shape.threads[0];
  int within = tiling->padding + shared_index(&tiling->shared[value], owner.cell) * tiling->threads + thread;
  return format(patch->emitter->arena, "shared[%s + %d + thread]", slot_start(patch, value, turns_ago), within);
}

static const char *line_element(const struct patch *patch, int value, const char *position) {
  const struct shared_place *place = &patch->tiling->shared[value];
  return format(patch->emitter->arena, "shared[%" PRId64 " + ((%s) & %" PRId64 ")]", place->offset, position,
                place->slots * place->slot_size - 1);
}

static const char *shuffled(struct patch *patch, int value, int age, struct owner owner) {
  int key[] = {value, age, owner.cell, owner.threads[0]};
  int number = table_get(&patch->shuffled, key, sizeof key);
  if (number < 0) {
    number = (int)patch->shuffled.count;
    table_put(&patch->shuffled, key, sizeof key, number);
    text_line(patch->shuffles, "const real near%d = st_shuffle(v%d[%d][%d], %d);", number, value, age, owner.cell,
              owner.threads[0]);
  }
  return format(patch->emitter->arena, "near%d", number);
}

static const char *read_at_offset(const struct site *site, int value, const int64_t offset[AXES]) {
  struct patch *patch = site->context;
  const struct group *group = site->emitter->group;
  const struct flow *flow = &patch->tiling->flow;
  int age = flow->lag[site->pass] - flow->values[value].lag - (flow->axis > 0 ? (int)offset[flow->axis] : 0);
  int width = group->shape.cells[0];
  struct owner owner =
      owner_of(&group->shape, patch->cell % width + offset[0], patch->cell / width + (flow->axis == 1 ? 0 : offset[1]));
  if (!owner.threads[0] && !owner.threads[1])
    return format(site->emitter->arena, "v%d[%d][%d]", value, age, owner.cell);
  if (group->strategy->exchange == EXCHANGE_SHUFFLE) return shuffled(patch, value, age, owner);
  return plane_element(patch, value, age - flow->values[value].youngest_shared + 1, owner);
}

/* Registers cannot be indexed, so a mirror becomes a choice among the few offsets that it can have. */
static const char *read_by_cases(const struct site *site, int value, const struct instruction *read,
                                 int64_t offset[AXES], int axis) {
  if (axis == AXES) return read_at_offset(site, value, offset);
  const char *choice = NULL;
  for (int64_t i = read->range.lo[axis]; i <= read->range.hi[axis]; i++) {
    offset[axis] = read->view.offset[axis] + (read->view.scale[axis] - 1) * i;
    const char *element = read_by_cases(site, value, read, offset, axis + 1);
    choice =
        choice ? format(site->emitter->arena, "(%s == %" PRId64 " ? %s : %s)", site->position[axis], i, element, choice)
               : element;
  }
  return choice;
}

const char *read_in_tile(const struct site *site, int value, const struct instruction *read,
                         const char *const at[AXES]) {
  struct box reach = instruction_reach(site->emitter->group->graph, read);
  if (site->emitter->group->strategy->exchange == EXCHANGE_LINE && (reach.lo[0] || reach.hi[0]))
    return line_element(site->context, value, at[0]);
  return read_by_cases(site, value, read, (int64_t[AXES]){0}, 0);
}

void emit_publication(const struct patch *patch, int value) {
  const struct gpu_tiling *tiling = patch->tiling;
  const struct value_flow *flow = &tiling->flow.values[value];
  int age = GREATER(flow->youngest_shared - 1, 0);
  for (int cell = 0; cell < tiling->cells; cell++) {
    if (!(tiling->shared[value].cells >> cell & 1)) continue;
    const char *position =
        plus(patch->emitter->arena, "front", (int64_t)cell * tiling->threads - (flow->lag + age) * tiling->flow.unit);
    const char *element = tiling->flow.axis == 0 ? line_element(patch, value, position)
                                                 : plane_element(patch, value, 0, (struct owner){.cell = cell});
    text_line(patch->emitter->text, "%s = v%d[%d][%d];", element, value, age, cell);
  }
}

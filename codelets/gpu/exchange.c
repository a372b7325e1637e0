
#include "codelets/gpu/exchange.h"

static int shared_index(const struct shared_place *place, int cell) {
  return __builtin_popcount(place->cells & ((1U << cell) - 1));
}

/* A value is published in the turn before its first read by another thread. */
static int published_age(const struct patch *patch, int value) {
  return GREATER(patch->tiling->flow.values[value].youngest_shared - 1, 0);
}

/* Where the unrolled loop goes round the ring evenly, the slot is known to the compiler. */
const char *slot_start(const struct patch *patch, int value, int age) {
  int turns_ago = age - published_age(patch, value);
  const struct shared_place *place = &patch->tiling->shared[value];
  struct arena *arena = patch->emitter->arena;
  if (place->slots == 1) return format(arena, "%" PRId64, place->offset);
  const char *turn = patch->emitter->group->shape.unroll % place->slots ? "(unsigned)turn" : "copy";
  return folded(arena, "%" PRId64 " + (%s + %d) %% %d * %" PRId64, place->offset, turn, place->slots - turns_ago,
                place->slots, place->slot_size);
}

const char *plane_index(const struct patch *patch, int value, int age, int cell) {
  const struct gpu_tiling *tiling = patch->tiling;
  return plus(patch->emitter->arena, slot_start(patch, value, age),
              tiling->padding + shared_index(&tiling->shared[value], cell) * tiling->threads);
}

const char *ring_index(const struct patch *patch, int value, const char *position) {
  const struct shared_place *place = &patch->tiling->shared[value];
  return folded(patch->emitter->arena, "%" PRId64 " + ((%s) & %" PRId64 ")", place->offset, position,
                place->slots * place->slot_size - 1);
}

int64_t cell_ahead(const struct gpu_tiling *tiling, int cell, int lag) {
  return (int64_t)cell * tiling->threads * tiling->team - lag * tiling->flow.unit;
}

const char *register_element(const struct patch *patch, int value, int age, int cell) {
  return format(patch->emitter->arena, "%s[%d][%d]", value_name(patch->emitter, value, "patch"), age, cell);
}

const char *own_element(struct patch *patch, int value, int age, const struct instruction *read,
                        const int64_t offset[AXES]) {
  (void)read, (void)offset;
  return register_element(patch, value, age, patch->cell);
}

struct owner owner_at(const struct patch *patch, const int64_t offset[AXES]) {
  const struct shape *shape = &patch->emitter->group->shape;
  return owner_of(shape, patch->cell % shape->cells[0] + offset[0],
                  patch->cell / shape->cells[0] + (patch->tiling->flow.axis == 1 ? 0 : offset[1]));
}

static const char *read_at_offset(const struct site *site, int value, const struct instruction *read,
                                  const int64_t offset[AXES]) {
  struct patch *patch = site->context;
  const struct flow *flow = &patch->tiling->flow;
  int age = flow->lag[site->pass] - flow->values[value].lag - (flow->axis > 0 ? (int)offset[flow->axis] : 0);
  return patch->exchange->element(patch, value, age, read, offset);
}

static const char *cases_from(const struct site *site, int value, const struct instruction *read,
                              offset_read *at_offset, int64_t offset[AXES], int axis) {
  if (axis == AXES) return at_offset(site, value, read, offset);
  const char *choice = NULL;
  for (int64_t i = read->range.lo[axis]; i <= read->range.hi[axis]; i++) {
    offset[axis] = read->view.offset[axis] + (read->view.scale[axis] - 1) * i;
    const char *element = cases_from(site, value, read, at_offset, offset, axis + 1);
    choice =
        choice ? format(site->emitter->arena, "(%s == %" PRId64 " ? %s : %s)", site->position[axis], i, element, choice)
               : element;
  }
  return choice;
}

const char *read_by_cases(const struct site *site, int value, const struct instruction *read, offset_read *at_offset) {
  return cases_from(site, value, read, at_offset, (int64_t[AXES]){0}, 0);
}

const char *read_in_tile(const struct site *site, int value, const struct instruction *read,
                         const char *const at[AXES]) {
  /* A cell of the halo may lie at any distance from the grid. */
  if (!is_held(site->emitter->group, value))
    return format(site->emitter->arena, "%s[%s]", array_name(site->emitter, value),
                  tested_offset(site->emitter, at, ALL_AXES, EVERYWHERE));
  struct box reach = instruction_reach(site->emitter->group->graph, read);
  const struct patch *patch = site->context;
  if (patch->exchange->along_x && (reach.lo[0] || reach.hi[0]))
    return patch->exchange->along_x(site, value, read, at[0]);
  return read_by_cases(site, value, read, read_at_offset);
}

void emit_plane_copy(const struct patch *patch, const char *condition, const char *memory, int value, int age,
                     int cell) {
  text_line(patch->emitter->text, "%s%s[%s] = %s;",
            condition ? format(patch->emitter->arena, "if (%s) ", condition) : "", memory,
            folded(patch->emitter->arena, "%s + thread", plane_index(patch, value, age, cell)),
            register_element(patch, value, age, cell));
}

void publish_in_plane(const struct patch *patch, int value, int age, int cell) {
  emit_plane_copy(patch, NULL, "shared", value, age, cell);
}

void emit_publication(const struct patch *patch, int value) {
  for (int cell = 0; cell < patch->tiling->cells; cell++)
    if (patch->tiling->shared[value].cells >> cell & 1)
      patch->exchange->publish(patch, value, published_age(patch, value), cell);
}

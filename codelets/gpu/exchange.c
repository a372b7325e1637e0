/* Reads inside a GPU tile. Value v is the registers v<v>[age][cell]. A cell of another thread comes by shuffle, or
 * from shared memory, where its owner published it a turn before the first such read. */
#include "codelets/emit/emit.h"
#include "scheduler/strategies/team_line.h"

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

static const char *plane_index(const struct patch *patch, int value, int turns_ago, int cell) {
  const struct gpu_tiling *tiling = patch->tiling;
  return plus(patch->emitter->arena, slot_start(patch, value, turns_ago),
              tiling->padding + shared_index(&tiling->shared[value], cell) * tiling->threads);
}

/* A team's threads are numbered through all its workgroups, so a neighbour is a fixed count of threads away. */
static const char *plane_element(const struct patch *patch, int value, int turns_ago, struct owner owner) {
  const struct gpu_tiling *tiling = patch->tiling;
  struct arena *arena = patch->emitter->arena;
  const char *index = plane_index(patch, value, turns_ago, owner.cell);
  int away = owner.threads[0] + owner.threads[1] * patch->emitter->group->shape.threads[0],
      all = tiling->team * tiling->threads;
  if (tiling->team == 1 || !owner.threads[tiling->team_axis])
    return format(arena, "shared[%s + thread]", plus(arena, index, away));
  const char *other = format(arena, "(unsigned)(seat + %" PRId64 ") %% %d", wrap_index(away, all), all);
  return format(arena, "(HELD_BY(%s / %d) + %s %% %d)[%s]", other, tiling->threads, other, tiling->threads, index);
}

static const char *ring_index(const struct patch *patch, int value, const char *position) {
  const struct shared_place *place = &patch->tiling->shared[value];
  return format(patch->emitter->arena, "%" PRId64 " + ((%s) & %" PRId64 ")", place->offset, position,
                place->slots * place->slot_size - 1);
}

/* Where a workgroup keeps a cell that is `ahead` of the front by whole rounds of dealing, and then `within` a span. */
static const char *dealt_element(const struct patch *patch, const char *memory, int value, int64_t ahead,
                                 const char *within, int span) {
  const struct gpu_tiling *tiling = patch->tiling;
  const struct shared_place *place = &tiling->shared[value];
  struct arena *arena = patch->emitter->arena;
  if (tiling->team == 1) return format(arena, "%s[%s]", memory, ring_index(patch, value, plus(arena, "front", ahead)));
  bool known = patch->unrolled && patch->emitter->group->shape.unroll % place->slots == 0;
  const char *base = plus(arena, format(arena, "%s * %" PRId64, known ? "phase" : "(unsigned)turn", place->slot_size),
                          ahead / tiling->team);
  if (!known) return format(arena, "%s[%s]", memory, ring_index(patch, value, format(arena, "%s + %s", base, within)));
  return format(arena, "(%s + %s)[%" PRId64 " + st_in_ring(%s, %s, %d, %" PRId64 ")]", memory, within, place->offset,
                base, within, span, place->slots * place->slot_size);
}

static int64_t cell_ahead(const struct gpu_tiling *tiling, int cell, int lag) {
  return (int64_t)cell * tiling->threads * tiling->team - lag * tiling->flow.unit;
}

/* At a fixed offset, the workgroup that holds the cell is the same in every turn. */
static const char *line_element(const struct site *site, int value, const struct instruction *read, const char *at) {
  const struct patch *patch = site->context;
  const struct shape *shape = &site->emitter->group->shape;
  struct arena *arena = site->emitter->arena;
  if (!shape->team) return format(arena, "shared[%s]", ring_index(patch, value, at));
  bool fixed = read->view.scale[0] == 1;
  int64_t rest = wrap_index(read->view.offset[0], (int64_t)shape->team * shape->own[STRIDE]);
  int64_t rounds =
      cell_ahead(patch->tiling, patch->cell, patch->tiling->flow.lag[site->pass]) + read->view.offset[0] - rest;
  if (fixed && !rest) return dealt_element(patch, "shared", value, rounds, "thread", shape->threads[0]);
  const char *dealt = format(arena, "(%s, %d, %d)", fixed ? plus(arena, "seat", rest) : format(arena, "%s - start", at),
                             shape->own[STRIDE], shape->team);
  const char *held_at = format(arena, "st_held_at%s", dealt);
  const char *memory = format(arena, "HELD_BY(st_holder%s)", dealt);
  if (fixed) return dealt_element(patch, memory, value, rounds, held_at, shape->threads[0] + shape->own[STRIDE]);
  return format(arena, "%s[%s]", memory, ring_index(patch, value, held_at));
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

static const char *region_element(const struct patch *patch, int value, int age, struct link link) {
  return format(patch->emitter->arena, "shared[%s + %s]",
                slot_start(patch, value, age - patch->tiling->flow.values[value].youngest_shared + 1),
                neighbour_seat(patch->emitter, link, patch->cell));
}

static const char *read_at_offset(const struct site *site, int value, const struct instruction *read,
                                  const int64_t offset[AXES]) {
  struct patch *patch = site->context;
  const struct group *group = site->emitter->group;
  const struct flow *flow = &patch->tiling->flow;
  int age = flow->lag[site->pass] - flow->values[value].lag - (flow->axis > 0 ? (int)offset[flow->axis] : 0);
  int width = group->shape.cells[0];
  if (read->op == OP_GATHER && group->graph->mesh->distance)
    return region_element(patch, value, age, (struct link){.edge = read->table});
  if (group->strategy == &regions && (offset[0] || offset[1]))
    return region_element(patch, value, age, (struct link){(int)offset[0], (int)offset[1], 0});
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
  if (axis == AXES) return read_at_offset(site, value, read, offset);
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
  /* A cell of the halo may lie at any distance from the grid. */
  if (!is_held(site->emitter->group, value))
    return format(site->emitter->arena, "a%d[%s]", value, tested_offset(site->emitter, at, ALL_AXES, EVERYWHERE));
  struct box reach = instruction_reach(site->emitter->group->graph, read);
  if (site->emitter->group->strategy->exchange == EXCHANGE_LINE && (reach.lo[0] || reach.hi[0]))
    return line_element(site, value, read, at[0]);
  return read_by_cases(site, value, read, (int64_t[AXES]){0}, 0);
}

/* The cells of a line that other workgroups may read: the ends of each stride, and what a wall mirrors. */
struct wanted {
  int64_t head, tail, lower, upper;
};

static void note_read(struct wanted *wanted, const struct group *group, const struct instruction *read) {
  if (read->view.scale[0] == 1) {
    wanted->head = GREATER(wanted->head, line_residue(&group->shape, read->view.offset[0]));
    wanted->tail = GREATER(wanted->tail, -line_residue(&group->shape, read->view.offset[0]));
    return;
  }
  int64_t one = read->view.scale[0] * read->range.lo[0] + read->view.offset[0],
          other = read->view.scale[0] * read->range.hi[0] + read->view.offset[0];
  if (one + other < group->graph->domain.cells[0]) wanted->lower = GREATER(wanted->lower, GREATER(one, other));
  else wanted->upper = LESSER(wanted->upper, LESSER(one, other));
}

static const char *is_wanted_on_line(const struct patch *patch, int value, int64_t ahead) {
  const struct group *group = patch->emitter->group;
  struct arena *arena = patch->emitter->arena;
  struct wanted wanted = {0, 0, -UNBOUNDED, UNBOUNDED};
  for (int form = 0; form < 2 * group->count; form++) {
    const struct body *body = form % 2 ? &group->passes[form / 2].guarded : &group->passes[form / 2].plain;
    for (const struct instruction *read = body->code.at + 1; read < body->code.at + body->code.count; read++)
      if (read->op == OP_FIELD && read->node == group->values.at[value].node) note_read(&wanted, group, read);
  }
  const char *at = plus(arena, "front", ahead);
  const char *inside = format(arena, "(thread + %" PRId64 ") %% %d >= %" PRId64, wanted.tail, group->shape.own[STRIDE],
                              wanted.head + wanted.tail);
  return format(arena, "!(%s)",
                and_within(arena, inside, at, at, &(struct box){{wanted.lower + 1}, {wanted.upper - 1}}, 0));
}

static const char *is_wanted_in_plane(const struct patch *patch) {
  return format(patch->emitter->arena, "thread < %d || thread >= %d", patch->tiling->padding,
                patch->tiling->threads - patch->tiling->padding);
}

static const char *own_element(const struct patch *patch, const char *memory, int value, int cell, int64_t ahead) {
  if (patch->tiling->flow.axis == 0)
    return dealt_element(patch, memory, value, ahead, "thread", patch->tiling->threads);
  return format(patch->emitter->arena, "%s[%s + thread]", memory, plane_index(patch, value, 0, cell));
}

void emit_publication(const struct patch *patch, int value) {
  const struct gpu_tiling *tiling = patch->tiling;
  const struct shape *shape = &patch->emitter->group->shape;
  const struct value_flow *flow = &tiling->flow.values[value];
  int age = GREATER(flow->youngest_shared - 1, 0);
  for (int cell = 0; cell < tiling->cells; cell++) {
    if (!(tiling->shared[value].cells >> cell & 1)) continue;
    int64_t ahead = cell_ahead(tiling, cell, flow->lag + age);
    text_line(patch->emitter->text, "%s = v%d[%d][%d];", own_element(patch, "shared", value, cell, ahead), value, age,
              cell);
    if (shape->team && !shape->cluster)
      text_line(patch->emitter->text, "if (%s) %s = v%d[%d][%d];",
                tiling->flow.axis == 0 ? is_wanted_on_line(patch, value, ahead) : is_wanted_in_plane(patch),
                own_element(patch, "posted", value, cell, ahead), value, age, cell);
  }
}

/* Line streaming by a team: the tile's kernel, with each value's ring distributed block-cyclically among the
 * workgroups. One cycle is `team * stride` cells of the line, and `stride` cells of each workgroup's ring. */
#include "codelets/gpu/tile.h"
#include "scheduler/strategies/team_line.h"

/* An element of one workgroup's ring. From where this turn's cells begin, go `cycles` cells of the line, which are
 * whole cycles, and then `within` cells of the ring, which are fewer than `span`. */
static const char *ring_element(const struct patch *patch, const char *memory, int value, int64_t cycles,
                                const char *within, int span) {
  const struct shared_place *place = &patch->tiling->shared[value];
  struct arena *arena = patch->emitter->arena;
  bool known = patch->unrolled && patch->emitter->group->shape.unroll % place->slots == 0;
  const char *base = plus(arena, format(arena, "%s * %" PRId64, known ? "copy" : "(unsigned)turn", place->slot_size),
                          cycles / patch->tiling->team);
  if (!known) return format(arena, "%s[%s]", memory, ring_index(patch, value, format(arena, "%s + %s", base, within)));
  return format(arena, "(%s + %s)[%" PRId64 " + st_in_ring(%s, %s, %d, %" PRId64 ")]", memory, within, place->offset,
                base, within, span, place->slots * place->slot_size);
}

/* At a fixed offset, the workgroup that holds the cell is the same in every turn. A mirror's must be worked out. */
static const char *along_x(const struct site *site, int value, const struct instruction *read, const char *at) {
  const struct patch *patch = site->context;
  const struct shape *shape = &site->emitter->group->shape;
  struct arena *arena = site->emitter->arena;
  bool fixed = read->view.scale[0] == 1;
  int stride = shape->own[STRIDE];
  int64_t rest = wrap_index(read->view.offset[0], (int64_t)shape->team * stride);
  int64_t cycles =
      cell_ahead(patch->tiling, patch->cell, patch->tiling->flow.lag[site->pass]) + read->view.offset[0] - rest;
  if (fixed && !rest) return ring_element(patch, "shared", value, cycles, "thread", shape->threads[0]);
  const char *arguments =
      format(arena, "(%s, %d, %d)", fixed ? plus(arena, "team_thread", rest) : format(arena, "%s - start", at), stride,
             shape->team);
  const char *held_at = format(arena, "st_held_at%s", arguments),
             *memory = format(arena, "HELD_BY(st_holder%s)", arguments);
  if (fixed) return ring_element(patch, memory, value, cycles, held_at, shape->threads[0] + stride);
  return format(arena, "%s[%s]", memory, ring_index(patch, value, held_at));
}

/* The cells of a line that other workgroups may read: the ends of each stride, and what a wall mirrors. */
struct wanted {
  int64_t head, tail;   /* so many cells at the start and at the end of each stride */
  int64_t lower, upper; /* all cells up to the one index, and from the other on */
};

static void note_read(struct wanted *wanted, const struct group *group, const struct instruction *read) {
  if (read->view.scale[0] == 1) {
    wanted->head = GREATER(wanted->head, line_residue(&group->shape, read->view.offset[0]));
    wanted->tail = GREATER(wanted->tail, -line_residue(&group->shape, read->view.offset[0]));
    return;
  }
  int64_t one = read->view.scale[0] * read->range.lo[0] + read->view.offset[0],
          other = read->view.scale[0] * read->range.hi[0] + read->view.offset[0];
  if (one + other < group->grid->cells[0]) wanted->lower = GREATER(wanted->lower, GREATER(one, other));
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

static void publish(const struct patch *patch, int value, int age, int cell) {
  int64_t ahead = cell_ahead(patch->tiling, cell, patch->tiling->flow.values[value].lag + age);
  const char *own = register_element(patch, value, age, cell);
  text_line(patch->emitter->text, "%s = %s;",
            ring_element(patch, "shared", value, ahead, "thread", patch->tiling->threads), own);
  if (posts_cells(&patch->emitter->group->shape))
    text_line(patch->emitter->text, "if (%s) %s = %s;", is_wanted_on_line(patch, value, ahead),
              ring_element(patch, "posted", value, ahead, "thread", patch->tiling->threads), own);
}

static void locate(const struct tile_emitter *tile) {
  int stride = tile->shape->own[STRIDE];
  locate_by_number(tile, format(tile->arena, "(thread / %d * %d + member) * %d + thread %% %d", stride,
                                tile->shape->team, stride, stride));
}

static void emit(struct emitter *emitter) {
  static const struct tile_style style = {.exchange = {own_element, along_x, publish}, .locate = locate};
  emit_gpu_tile(emitter, &style, NULL);
}

const struct generator team_line_generator = {.emit = emit};

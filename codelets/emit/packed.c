#include "codelets/emit/packed.h"

#include "codelets/emit/sections.h"
#include "codelets/emit/transfers.h"

static const char *times(struct arena *arena, const char *index, int64_t stride) {
  return stride == 1 ? index : format(arena, "%s * %" PRId64, index, stride);
}

static const char *wrapped_argument(struct arena *arena, const struct grid *grid, int axis) {
  return grid->periodic[axis] ? format(arena, "st_wrap(%c, CELLS_%c)", axis_letter(axis), 'X' + axis)
                              : format(arena, "(%c)", axis_letter(axis));
}

static const char *slab_test(struct arena *arena, const struct grid *grid, const struct box *slab) {
  const char *test = "";
  for (int axis = 0; axis < AXES; axis++)
    test =
        and_within(arena, test, wrapped_argument(arena, grid, axis), wrapped_argument(arena, grid, axis), slab, axis);
  return or_true(test);
}

/* Indices are clamped, so that a point outside the slab still gives a place within it. */
static const char *slab_place(struct arena *arena, const struct grid *grid, const struct slab_layout *slab) {
  const struct box *box = &slab->layout.box;
  struct text place = text_new(arena);
  text_print(&place, "%" PRId64, slab->start);
  for (int axis = 0; axis < grid->dimensions; axis++) {
    const char *index = slab->follows >> axis & 1
                            ? format(arena, "ALONG_%c(%c)", 'X' + axis, axis_letter(axis))
                            : format(arena, "(st_clamp(%s, %" PRId64 ", %" PRId64 ") - %" PRId64 ")",
                                     wrapped_argument(arena, grid, axis), box->lo[axis], box->hi[axis], box->lo[axis]);
    if (box_size(box, axis) > 1) text_print(&place, " + %s", times(arena, index, slab->layout.stride[axis]));
  }
  return place.chars;
}

void define_slab_macros(struct text *text, const struct graph *graph, const struct layout *layout) {
  for (int number = 1; number < packing_count(graph); number++) {
    const struct packing *packing = packing_at(graph, number);
    struct packed_layout packed = lay_out_slabs(packing, layout);
    struct text tests = text_new(text->arena), places = text_new(text->arena);
    for (int s = 0; s < packing->count && has_slabs(packing); s++) {
      const char *test = slab_test(text->arena, &graph->domain, &packing->slabs[s]);
      text_print(&tests, "%s(%s)", s ? " || " : "", test);
      if (s + 1 < packing->count) text_print(&places, "%s ? ", test);
      text_print(&places, "%s%s", slab_place(text->arena, &graph->domain, &packed.slabs[s]),
                 s + 1 < packing->count ? " : " : "");
    }
    if (!has_slabs(packing)) continue;
    define_macro(text, "IN_SLABS_%d(x, y, z) (%s)", number, tests.chars);
    define_macro(text, "SLAB_PLACE_%d(x, y, z) (%s)", number, places.chars);
  }
}

const char *packed_array_name(const struct emitter *emitter, int node) {
  const struct group *group = emitter->group;
  return array_name(emitter, kernel_buffers(emitter->kernel) - group->packed.count + group_find_packed(group, node));
}

static const char *slab_macro(const struct emitter *emitter, const char *name, int node, const char *const at[AXES]) {
  int dimensions = emitter->grid->dimensions;
  return format(emitter->arena, "%s_%d(%s, %s, %s)", name, node_at(emitter->group->graph, node)->packing, at[0],
                dimensions > 1 ? at[1] : "0", dimensions > 2 ? at[2] : "0");
}

static bool has_whole_rows(const struct packing *packing) {
  for (int s = 0; s < packing->count; s++)
    if (!slab_spans(&packing->slabs[s], 0)) return false;
  return !(packing->lacks & 1);
}

const char *packed_element(const struct emitter *emitter, int node, const char *const at[AXES], bool x_is_near) {
  const struct packing *packing = packing_of(emitter->group->graph, node);
  const char *array = packed_array_name(emitter, node);
  const char *row[AXES] = {"FIRST_X", at[1], at[2]};
  if (has_slabs(packing) && x_is_near && has_whole_rows(packing))
    return format(emitter->arena, "%s[%s + IN_X(%s)]", array, slab_macro(emitter, "SLAB_PLACE", node, row), at[0]);
  if (has_slabs(packing)) return format(emitter->arena, "%s[%s]", array, slab_macro(emitter, "SLAB_PLACE", node, at));
  struct slab_layout slab = lay_out_slabs(packing, emitter->layout).slabs[0];
  struct text place = text_new(emitter->arena);
  for (int axis = emitter->grid->dimensions - 1; axis >= 0; axis--) {
    const char *index = format(emitter->arena, "%s_%c(%s)", !axis && x_is_near ? "IN" : "ALONG", 'X' + axis, at[axis]);
    if (slab.follows >> axis & 1)
      text_print(&place, "%s%s", place.length ? " + " : "", times(emitter->arena, index, slab.layout.stride[axis]));
  }
  return format(emitter->arena, "%s[%s]", array, place.length ? place.chars : "0");
}

const char *read_packed(const struct site *site, const struct instruction *read, const char *const at[AXES]) {
  const struct emitter *emitter = site->emitter;
  if (group_placement_of(emitter->group, read->node) == emitter->group->other)
    return read_other_grid(emitter, read, at);
  const char *element = packed_element(emitter, read->node, at, stays_near_row(site, read));
  if (!has_slabs(packing_of(emitter->group->graph, read->node))) return element;
  if (site->blends)
    return format(emitter->arena, "st_blend%s(%s, 1, 1, %s, 0)", read->single ? "f" : "",
                  slab_macro(emitter, "IN_SLABS", read->node, at), element);
  return format(emitter->arena, "(%s ? %s : (real)0)", slab_macro(emitter, "IN_SLABS", read->node, at), element);
}

bool is_in_hole(const struct group *group, const struct group_value *value, int guards) {
  struct box reached = group->passes[value->pass].interior;
  for (int axis = 0; axis < AXES; axis++)
    if (guards >> axis & 1) reached.lo[axis] = -(reached.hi[axis] = UNBOUNDED);
  return !box_is_empty(&reached) && lies_within(reached, packing_of(group->graph, value->node)->hole);
}

const char *storing_index(const struct emitter *emitter, int axis) {
  return format(emitter->arena, "st_most((idx)%slo[%d], 0)", emitter->group->machine->gpu ? "call.launch." : "call->",
                axis);
}

void emit_packed_store(const struct site *site, int v, const char *product, const char *kept) {
  const struct emitter *emitter = site->emitter;
  const struct group_value *value = &emitter->group->values.at[v];
  if (!value->is_packed_output || is_in_hole(emitter->group, value, site->guards)) return;
  const struct packing *packing = packing_of(emitter->group->graph, value->node);
  for (int axis = 0; axis < emitter->grid->dimensions; axis++) {
    const char *at = site->position[axis];
    kept = and_within(emitter->arena, kept, at, at, &value->box, axis);
    if (packing->lacks >> axis & 1)
      kept = format(emitter->arena, "%s && %s == %s", kept, at, storing_index(emitter, axis));
  }
  if (has_slabs(packing))
    kept = format(emitter->arena, "%s%s%s", kept, *kept ? " && " : "",
                  slab_macro(emitter, "IN_SLABS", value->node, site->position));
  text_line(emitter->text, "if (%s) %s = %s;", kept, packed_element(emitter, value->node, site->position, false),
            product);
}

/* Small pieces of kernel text. */
#include "codelets/emit/emit.h"

const char *number_literal(struct arena *arena, double value, bool single) {
  const char *suffix = single ? "f" : "";
  if (!isfinite(value))
    return format(arena, "(%s.0%s / 0.0%s)", isnan(value) ? "0" : value < 0 ? "-1" : "1", suffix, suffix);
  bool short_and_exact = fabs(value) < 1e6 && value * 16 == floor(value * 16);
  const char *digits = value == floor(value) && short_and_exact
                           ? format(arena, "%.1f", value)
                           : format(arena, short_and_exact ? "%.12g" : "%a", value);
  return format(arena, signbit(value) ? "(%s%s)" : "%s%s", digits, suffix);
}

const char *plus(struct arena *arena, const char *expression, int64_t offset) {
  return offset ? folded(arena, "%s + %" PRId64, expression, offset) : expression;
}

const char *and_within(struct arena *arena, const char *condition, const char *lo, const char *hi,
                       const struct box *box, int axis) {
  if (box->lo[axis] > -UNBOUNDED / 2)
    condition = format(arena, "%s%s%s >= %" PRId64, condition, *condition ? " && " : "", lo, box->lo[axis]);
  if (box->hi[axis] < UNBOUNDED / 2)
    condition = format(arena, "%s%s%s <= %" PRId64, condition, *condition ? " && " : "", hi, box->hi[axis]);
  return condition;
}

const char *or_true(const char *condition) { return *condition ? condition : "1"; }

const char *axis_offset(const struct emitter *emitter, int axis, const char *index, const struct box *stray) {
  const char *kind = GREATER(-stray->lo[axis], stray->hi[axis]) > emitter->grid->cells[axis] ? "AT" : "NEAR";
  return format(emitter->arena, "%s_%c(%s)", kind, 'X' + axis, index);
}

const char *tested_offset(const struct emitter *emitter, const char *const at[AXES], int tested, struct box stray) {
  struct text offset = text_new(emitter->arena);
  for (int axis = slowest_axis(emitter->grid); axis >= 0; axis--) {
    if (tested >> axis & 1) text_print(&offset, "%s", axis_offset(emitter, axis, at[axis], &stray));
    else text_print(&offset, "IN_%c(%s)", 'X' + axis, at[axis]);
    if (axis) text_print(&offset, " + ");
  }
  return offset.chars;
}

const char *array_offset(const struct emitter *emitter, const char *const at[AXES]) {
  return tested_offset(emitter, at, 0, EMPTY_BOX);
}

/* For a read from a point of the grid, with only the tests that it needs. */
static const char *swept_offset(const struct site *site, const struct instruction *read, const char *const at[AXES]) {
  struct box reach = instruction_reach(site->emitter->group->graph, read);
  int tested = 0;
  for (int axis = 0; axis < AXES; axis++) tested |= (reach.lo[axis] || reach.hi[axis]) << axis;
  return tested_offset(site->emitter, at, tested & site->guards, reach);
}

/* Shifts along y and z that need no test are added up into the subscript, a constant that costs no register. */
const char *read_swept(const struct site *site, int value, const struct instruction *read, const char *const at[AXES]) {
  const char *base[AXES] = {at[0], at[1], at[2]};
  int64_t shift = 0;
  for (int axis = 1; axis < AXES && read->op == OP_FIELD; axis++) {
    if (site->guards >> axis & 1 || read->view.scale[axis] != 1) continue;
    base[axis] = site->position[axis];
    shift += read->view.offset[axis] * site->emitter->layout->stride[axis];
  }
  const char *array = array_name(site->emitter, value), *offset = swept_offset(site, read, base);
  if (!shift) return format(site->emitter->arena, "%s[%s]", array, offset);
  return format(site->emitter->arena, "(%s + (%s))[%" PRId64 "]", array, offset, shift);
}

void emit_origin(const struct emitter *emitter, const char *launch) {
  for (int axis = 0; axis < AXES; axis++)
    if (emitter->group->placement->cuts[axis])
      text_line(emitter->text, "const idx origin_%c = (idx)%sorigin[%d];", axis_letter(axis), launch, axis);
  for (int axis = 0; axis < AXES && emitter->group->other; axis++)
    if (emitter->group->other->cuts[axis])
      text_line(emitter->text, "const idx other_origin_%c = (idx)%sother_origin[%d];", axis_letter(axis), launch, axis);
}

void emit_uniform(const struct emitter *emitter, const char *row, int index) {
  bool single = node_at(emitter->group->graph, emitter->group->uniforms.at[index])->single;
  text_line(emitter->text, "const %s %s = %s[%d].%c;", single ? "float" : "double", emitter->names.uniforms[index], row,
            index, single ? 'f' : 'd');
}

void emit_uniforms(const struct emitter *emitter, const char *row) {
  for (int i = 0; i < emitter->group->uniforms.count; i++) emit_uniform(emitter, row, i);
}

/* Names hold only identifier characters and spaces, so they cannot end the comment. */
void emit_pass_comment(const struct emitter *emitter, int pass) {
  enum { MOST_NAMED = 6 };
  const struct pass *own = &emitter->group->passes[pass];
  struct text names = text_new(emitter->arena);
  for (int i = 0, named = 0; i < own->products.count && named < MOST_NAMED; i++) {
    const struct node *node = node_at(emitter->group->graph, own->products.at[i].node);
    if (node->name) text_print(&names, "%s%s", named++ ? ", " : ": ", node->name);
  }
  text_line(emitter->text, "/* Stage %d%s */", emitter->group->first + pass + 1, names.chars);
}

struct box untested_box(const struct emitter *emitter, int pass) {
  const struct pass *own = &emitter->group->passes[pass];
  const struct box *memory = &emitter->layout->box;
  struct box box = own->interior;
  for (int t = 0; t < own->taps.count; t++)
    for (int axis = own->calls || own->gathers; axis < emitter->grid->dimensions; axis++) {
      /* Ghosts along one axis may read further around another. */
      if (!own->taps.at[t].plain && !emitter->grid->periodic[axis]) continue;
      const struct box *reach = &own->taps.at[t].reach;
      if (reach->lo[axis] < 0) box = box_clip(box, axis, memory->lo[axis] - reach->lo[axis], UNBOUNDED);
      if (reach->hi[axis] > 0) box = box_clip(box, axis, -UNBOUNDED, memory->hi[axis] - reach->hi[axis]);
    }
  return box;
}

const char *reduction_term(const struct site *site, const struct group_value *value, const char *term,
                           const char *condition) {
  const struct emitter *emitter = site->emitter;
  struct box covered = emitter->group->whole;
  int vector = GREATER(emitter->kernel->needs.cover.vector, 1);
  covered.lo[0] = floor_divide(covered.lo[0], vector) * vector;
  covered.hi[0] = round_up(covered.hi[0] + 1, vector) - 1;
  for (int axis = 0; axis <= slowest_axis(emitter->grid); axis++)
    if (box_size(&value->box, axis) < box_size(&covered, axis))
      condition = and_within(emitter->arena, condition, site->position[axis], site->position[axis], &value->box, axis);
  return *condition ? format(emitter->arena, "(%s ? %s : %s)", condition, term,
                             is_sum(emitter->group, value) ? "0.0" : "-1.0 / 0.0")
                    : term;
}

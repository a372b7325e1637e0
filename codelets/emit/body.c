/* The arithmetic of one point, the same for every strategy and device. A ghost is computed inside the branch that
 * needs it, so that other points pay only for the test. */
#include "codelets/emit/emit.h"

struct writer {
  const struct site *site;
  struct arena *arena;
  struct text *text;
  const struct graph *graph;
  const struct body *body;
  const char **names; /* by instruction; NULL if it is not in scope */
  int_list in_scope;
  struct table taken; /* names */
};

static const char *type_of(const struct instruction *instruction) { return instruction->single ? "float" : "double"; }

static const char *coordinate(const struct site *site, const struct view *view, int axis) {
  struct arena *arena = site->emitter->arena;
  if (view->scale[axis] == 1) return plus(arena, site->position[axis], view->offset[axis]);
  if (view->scale[axis] == 0) return format(arena, "%" PRId64, view->offset[axis]);
  return folded(arena, "%" PRId64 " - (%s)", view->offset[axis], site->position[axis]);
}

static const char *index_value(const struct writer *writer, const struct instruction *index) {
  const char *at = coordinate(writer->site, &index->view, index->axis);
  if (!writer->site->emitter->grid->periodic[index->axis]) return format(writer->arena, "(double)(%s)", at);
  return format(writer->arena, "(double)st_wrap(%s, CELLS_%c)", at, 'X' + index->axis);
}

/* `step` is added along the instruction's axis. */
static const char *read_value(const struct site *site, const struct instruction *read, const char *step) {
  const char *at[AXES];
  for (int axis = 0; axis < AXES; axis++) at[axis] = coordinate(site, &read->view, axis);
  if (step) at[read->axis] = folded(site->emitter->arena, "%s + %s", at[read->axis], step);
  return site->read(site, group_find_value(site->emitter->group, read->node), read, at);
}

const char *weighted_value(const struct site *site, const struct instruction *loop) {
  int radius = site->emitter->group->graph->tables.at[loop->table].count / 2;
  return read_value(site, loop, format(site->emitter->arena, "m - %d", radius));
}

static const char *arithmetic(const struct writer *writer, const struct instruction *instruction,
                              const char *const args[3]) {
  struct arena *arena = writer->arena;
  const char *name = op_facts(instruction->op)->name, *f = instruction->single ? "f" : "";
  switch (instruction->op) {
  case OP_CONVERT: return format(arena, "(%s)%s", type_of(instruction), args[0]);
  case OP_NEGATE: return format(arena, "-%s", args[0]);
  case OP_FMA: return format(arena, "fma%s(%s, %s, %s)", f, args[0], args[1], args[2]);
  case OP_QUOTIENT: return format(arena, "st_quotient%s(%s, %s, %s)", f, args[0], args[1], args[2]);
  case OP_SELECT: return format(arena, "%s != 0 ? %s : %s", args[0], args[1], args[2]);
  case OP_AND:
  case OP_OR: return format(arena, "(%s != 0) %c (%s != 0) ? 1.0%s : 0.0%s", args[0], name[0], args[1], f, f);
  case OP_ABS: return format(arena, "fabs%s(%s)", f, args[0]);
  case OP_FLOOR:
  case OP_CEIL:
  case OP_SQRT: return format(arena, "%s%s(%s)", name, f, args[0]);
  default: break;
  }
  if (instruction->op <= OP_DIVIDE) return format(arena, "%s %s %s", args[0], name, args[1]);
  if (instruction->op <= OP_UNEQUAL) return format(arena, "%s %s %s ? 1.0%s : 0.0%s", args[0], name, args[1], f, f);
  return format(arena, "st_%s%s(%s%s%s)", name, f, args[0], args[1] ? ", " : "", args[1] ? args[1] : "");
}

/* The user's name for a result of arithmetic, or NULL. A read shows the name of what it reads. */
static const char *given_name(const struct writer *writer, int index) {
  return writer->body->code.at[index].op < OP_CONVERT ? NULL
                                                      : node_at(writer->graph, writer->body->named.at[index])->name;
}

static const char *new_name(struct writer *writer, int index) {
  const char *given = given_name(writer, index);
  return given ? local_name(&writer->site->emitter->names, &writer->taken, given) : format(writer->arena, "t%d", index);
}

static const char *name_of(struct writer *writer, int index);

static void write_choice(struct writer *writer, const struct instruction *choice, const char *name) {
  const char *otherwise = choice->args[0] ? name_of(writer, choice->args[0]) : "0",
             *at = writer->site->position[choice->axis];
  text_line(writer->text, "%s %s = %s;", type_of(choice), name, otherwise);
  if (box_size(&choice->range, choice->axis) == 1)
    text_line(writer->text, "if (%s == %" PRId64 ") {", at, choice->range.lo[choice->axis]);
  else text_line(writer->text, "if (%s) {", and_within(writer->arena, "", at, at, &choice->range, choice->axis));
  int outer = writer->in_scope.count;
  const char *ghost = name_of(writer, choice->args[1]);
  text_line(writer->text, "%s = %s;", name, ghost);
  text_line(writer->text, "}");
  while (writer->in_scope.count > outer) writer->names[writer->in_scope.at[--writer->in_scope.count]] = NULL;
}

/* Both values are computed, and the choice takes no branch. */
static const char *blend(struct writer *writer, const struct instruction *choice) {
  const char *otherwise = choice->args[0] ? name_of(writer, choice->args[0]) : "0",
             *ghost = name_of(writer, choice->args[1]);
  return format(writer->arena, "st_blend%s(%s, %" PRId64 ", %" PRId64 ", %s, %s)", choice->single ? "f" : "",
                writer->site->position[choice->axis], choice->range.lo[choice->axis], choice->range.hi[choice->axis],
                ghost, otherwise);
}

static void write_loop(struct writer *writer, const struct instruction *loop, const char *name) {
  int count = writer->graph->tables.at[loop->table].count;

  text_line(writer->text, "%s %s = 0;", type_of(loop), name);
  text_line(writer->text, "for (int m = 0; m < %d; m++) %s = fma%s(weights_%d[m], %s, %s);", count, name,
            loop->single ? "f" : "", loop->table, weighted_value(writer->site, loop), name);
}

static const char *geometry_value(const struct writer *writer, const struct instruction *read, const char *x) {
  int start = geometry_start(writer->graph, int_list_find(&writer->graph->columns, read->table));
  if (read->single == writer->site->emitter->grid->single)
    return format(writer->arena, "geometry[%dL * PITCH + %s]", start, x);
  return format(writer->arena, "((ST_GLOBAL const double *)(geometry + %dL * PITCH))[%s]", start, x);
}

static const char *expression(struct writer *writer, const struct instruction *instruction) {
  if (instruction->op == OP_INDEX) return index_value(writer, instruction);
  if (instruction->op == OP_WALL) return blend(writer, instruction);
  if (instruction->op == OP_CALL)
    return format(writer->arena, "called%d[x - x0]", (int)(instruction - writer->body->code.at));
  if (instruction->op == OP_FIELD) return read_value(writer->site, instruction, NULL);
  const char *x = writer->site->position[0];
  if (instruction->op == OP_GEOMETRY) return geometry_value(writer, instruction, x);
  if (instruction->op == OP_GATHER)
    return read_value(writer->site, instruction,
                      format(writer->arena, "cells[%d * PITCH + %s]", instruction->table, x));
  const char *args[3] = {0};
  for (int i = 0; i < 3 && instruction->args[i]; i++) args[i] = name_of(writer, instruction->args[i]);
  return arithmetic(writer, instruction, args);
}

static bool can_apply(const struct site *site, const struct instruction *choice) {
  if (!choice->args[0]) return true; /* every point is beyond a wall, so there is no other value to take */
  if (!(site->guards >> choice->axis & 1)) return false;
  if (choice->axis || !site->period) return true;
  return wrap_index(site->residue - choice->range.lo[0], site->period) < box_size(&choice->range, 0);
}

/* Writes an instruction's statement, and those it depends on, unless it is in scope already. */
static const char *name_of(struct writer *writer, int index) {
  const struct instruction *instruction = &writer->body->code.at[index];
  if (writer->names[index]) return writer->names[index];
  if (instruction->op == OP_WALL && !can_apply(writer->site, instruction)) return name_of(writer, instruction->args[0]);
  if (instruction->op == OP_CORRELATE && writer->site->correlation)
    return writer->site->correlation(writer->site, index);
  if (instruction->op == OP_CONSTANT)
    return number_literal(writer->arena, node_at(writer->graph, instruction->node)->value, instruction->single);
  if (instruction->op == OP_PARAMETER) return uniform_name(writer->site->emitter, instruction->node);
  const char *name = new_name(writer, index);
  if (instruction->op == OP_WALL && !writer->site->blends) write_choice(writer, instruction, name);
  else if (instruction->op == OP_CORRELATE) write_loop(writer, instruction, name);
  else text_line(writer->text, "const %s %s = %s;", type_of(instruction), name, expression(writer, instruction));
  APPEND(writer->arena, writer->in_scope, index);
  return writer->names[index] = name;
}

static const char *finish_product(struct writer *writer, int product) {
  const char *name = name_of(writer, writer->body->results[product]);
  if (writer->site->deliver) writer->site->deliver(writer->site, product, name);
  return name;
}

const char **emit_body(const struct site *site) {
  struct emitter *emitter = site->emitter;
  const struct pass *pass = &emitter->group->passes[site->pass];
  struct writer writer = {site,
                          emitter->arena,
                          emitter->text,
                          emitter->group->graph,
                          .body = site->guards ? &pass->guarded : &pass->plain,
                          .taken.arena = emitter->arena};
  writer.names = NEW(emitter->arena, const char *, writer.body->code.count);
  const char **products = NEW(emitter->arena, const char *, pass->products.count);
  for (int i = 0; i < writer.body->ordered; i++) {
    name_of(&writer, writer.body->order[i]);
    for (int p = 0; p < pass->products.count; p++)
      if (writer.body->results[p] == writer.body->order[i]) products[p] = finish_product(&writer, p);
  }
  for (int p = 0; p < pass->products.count; p++)
    if (!products[p]) products[p] = finish_product(&writer, p);
  return products;
}

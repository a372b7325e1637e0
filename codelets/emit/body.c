/* The arithmetic of one point, the same for every strategy and device. A ghost is computed inside the branch that
 * needs it, so that other points pay only for the test.
 *
 * A result that is used once is written into its user's expression, as long as that changes the order of no operation:
 * the scheduler chose the order to spare registers, and compilers keep much of it. Such results wait on a stack. A user
 * takes its operands from the top, and before any statement is written all that still wait become statements too. */
#include "codelets/emit/data.h"
#include "codelets/emit/packed.h"
#include "codelets/emit/spelling.h"
#include "support/invariant.h"

#include <string.h>

/* In characters: of one expression's operands together, and of an expression that may become an operand. */
enum { LONGEST_OPERANDS = 80, LONGEST_EXPRESSION = 100 };

struct waiting {
  int index;
  struct expression expression;
};

struct writer {
  const struct site *site;
  struct arena *arena;
  struct text *text;
  const struct graph *graph;
  const struct body *body;
  int *uses;          /* by instruction */
  const char **names; /* by instruction; NULL if it is not in scope, and WAITS if it is on the stack */
  int_list in_scope;
  LIST(struct waiting) stack;
  struct table taken; /* names */
};

static const char WAITS[] = "";

const char *viewed_index(const struct site *site, const struct view *view, int axis) {
  struct arena *arena = site->emitter->arena;
  if (view->scale[axis] == 1) return plus(arena, site->position[axis], view->offset[axis]);
  if (view->scale[axis] == 0) return format(arena, "%" PRId64, view->offset[axis]);
  return folded(arena, "%" PRId64 " - (%s)", view->offset[axis], site->position[axis]);
}

static const char *index_value(const struct writer *writer, const struct instruction *index) {
  const char *at = viewed_index(writer->site, &index->view, index->axis);
  if (!writer->site->emitter->grid->periodic[index->axis]) return format(writer->arena, "(double)(%s)", at);
  return format(writer->arena, "(double)st_wrap(%s, CELLS_%c)", at, 'X' + index->axis);
}

/* Only the CPU's vector loops gain by it. */
bool stays_near_row(const struct site *site, const struct instruction *read) {
  enum { FARTHEST = 16 };
  const struct group *group = site->emitter->group;
  return !group->machine->gpu && !group->grid->periodic[0] && read->view.scale[0] == 1 &&
         imaxabs(read->view.offset[0]) <= FARTHEST && (!site->guards || site->blends);
}

/* `step` is added along the instruction's axis. */
static const char *read_value(const struct site *site, const struct instruction *read, const char *step) {
  const char *at[AXES];
  for (int axis = 0; axis < AXES; axis++) at[axis] = viewed_index(site, &read->view, axis);
  if (step) at[read->axis] = folded(site->emitter->arena, "%s + %s", at[read->axis], step);
  int value = group_find_value(site->emitter->group, read->node);
  return value < 0 && read->node ? read_packed(site, read, at) : site->read(site, value, read, at);
}

const char *weighted_value(const struct site *site, const struct instruction *loop) {
  int radius = site->emitter->group->graph->tables.at[loop->table].count / 2;
  return read_value(site, loop, format(site->emitter->arena, "m - %d", radius));
}

static const char *geometry_value(const struct writer *writer, const struct instruction *read, const char *x) {
  int start = geometry_start(writer->graph, int_list_find(&writer->graph->columns, read->table));
  if (read->single == writer->site->emitter->grid->single)
    return format(writer->arena, "geometry[%dL * PITCH + %s]", start, x);
  return format(writer->arena, "((ST_GLOBAL const double *)(geometry + %dL * PITCH))[%s]", start, x);
}

static bool can_apply(const struct site *site, const struct instruction *choice) {
  if (!choice->args[0]) return true; /* every point is beyond a wall, so there is no other value to take */
  if (!(site->guards >> choice->axis & 1)) return false;
  if (choice->axis || choice->table || !site->period) return true;
  return wrap_index(site->residue - choice->range.lo[0], site->period) < box_size(&choice->range, 0);
}

/* Looks through the choices of walls that cannot be felt here. */
static int applicable(const struct writer *writer, int index) {
  const struct instruction *code = writer->body->code.at;
  while (code[index].op == OP_WALL && !can_apply(writer->site, &code[index])) index = code[index].args[0];
  return index;
}

/* The user's name for a result of arithmetic, or NULL.  */
static const char *given_name(const struct writer *writer, int index) {
  return writer->body->code.at[index].op < OP_CONVERT ? NULL
                                                      : node_at(writer->graph, writer->body->named.at[index])->name;
}

static const char *new_name(struct writer *writer, int index) {
  const struct instruction *instruction = &writer->body->code.at[index];
  const char *given =
      instruction->op == OP_FIELD ? node_at(writer->graph, instruction->node)->name : given_name(writer, index);
  return given ? local_name(&writer->site->emitter->names, &writer->taken, given) : format(writer->arena, "t%d", index);
}

static void write_constant(struct writer *writer, int index, const char *expression) {
  writer->names[index] = new_name(writer, index);
  text_line(writer->text, "const %s %s = %s;", type_of(&writer->body->code.at[index]), writer->names[index],
            expression);
}

static void write_waiting(struct writer *writer) {
  for (int i = 0; i < writer->stack.count; i++)
    write_constant(writer, writer->stack.at[i].index, writer->stack.at[i].expression.text);
  writer->stack.count = 0;
}

static void compute(struct writer *writer, int index);

/* Gives `count` operands. Only the first `inlined` may be expressions, and the others are names. */
static void take_operands(struct writer *writer, const int *indices, int count, int inlined,
                          struct expression *operands) {
  size_t length = 0;
  for (int i = 0; i < count; i++) compute(writer, applicable(writer, indices[i]));
  for (int i = 0; i < count; i++) length += strlen(writer->names[applicable(writer, indices[i])]);
  for (int i = count - 1; i >= 0; i--) {
    int index = applicable(writer, indices[i]);
    if (writer->names[index] == WAITS) {
      INVARIANT(writer->arena->error, writer->stack.at && writer->stack.count > 0);
      const struct waiting *top = &writer->stack.at[writer->stack.count - 1];
      if (i < inlined && top->index == index &&
          (count == 1 || length + strlen(top->expression.text) <= LONGEST_OPERANDS)) {
        length += strlen(top->expression.text);
        operands[i] = writer->stack.at[--writer->stack.count].expression;
        continue;
      }
      write_waiting(writer);
    }
    operands[i] = primary(writer->names[index]);
  }
}

/* For a statement that is about to be written. */
static const char *last_operand(struct writer *writer, int index, bool inlined) {
  struct expression operand = primary("0");
  if (index) take_operands(writer, &index, 1, inlined, &operand);
  write_waiting(writer);
  return operand.text;
}

static void write_choice(struct writer *writer, const struct instruction *choice, const char *name) {
  const char *otherwise = last_operand(writer, choice->args[0], true), *at = writer->site->position[choice->axis];
  text_line(writer->text, "%s %s = %s;", type_of(choice), name, otherwise);
  if (choice->table)
    text_line(writer->text, "if (!(%s)) {", and_within(writer->arena, "", at, at, &choice->range, choice->axis));
  else if (box_size(&choice->range, choice->axis) == 1)
    text_line(writer->text, "if (%s == %" PRId64 ") {", at, choice->range.lo[choice->axis]);
  else text_line(writer->text, "if (%s) {", and_within(writer->arena, "", at, at, &choice->range, choice->axis));
  int outer = writer->in_scope.count;
  const char *ghost = last_operand(writer, choice->args[1], true);
  text_line(writer->text, "%s = %s;", name, ghost);
  text_line(writer->text, "}");
  while (writer->in_scope.count > outer) writer->names[writer->in_scope.at[--writer->in_scope.count]] = NULL;
}

/* Both values are computed, and the choice takes no branch. */
static const char *blend(struct writer *writer, const struct instruction *choice) {
  const char *otherwise = last_operand(writer, choice->args[0], false),
             *ghost = last_operand(writer, choice->args[1], false);
  return format(writer->arena, "st_blend%s(%s, %" PRId64 ", %" PRId64 ", %s, %s)", choice->single ? "f" : "",
                writer->site->position[choice->axis], choice->range.lo[choice->axis], choice->range.hi[choice->axis],
                choice->table ? otherwise : ghost, choice->table ? ghost : otherwise);
}

static void write_loop(struct writer *writer, const struct instruction *loop, const char *name) {
  int count = writer->graph->tables.at[loop->table].count;
  text_line(writer->text, "%s %s = 0;", type_of(loop), name);
  text_line(writer->text, "for (int m = 0; m < %d; m++) %s = fma%s(weights_%d[m], %s, %s);", count, name,
            loop->single ? "f" : "", loop->table, weighted_value(writer->site, loop), name);
}

bool can_be_hasty(const struct instruction *instruction) {
  return instruction->op == OP_DIVIDE || instruction->op == OP_SQRT;
}

static const char *hasty_call(struct arena *arena, const struct instruction *instruction,
                              const struct expression *operands) {
  const char *suffix = instruction->single ? "f" : "";
  if (instruction->op == OP_SQRT) return format(arena, "st_root%s(%s, &doubt)", suffix, operands[0].text);
  return format(arena, "st_divide%s(%s, %s, &doubt)", suffix, operands[0].text, operands[1].text);
}

/* The arms of a choice are names, since C would compute only one of them, and so take a branch. */
static struct expression arithmetic(struct writer *writer, const struct instruction *instruction) {
  struct expression operands[3] = {0};
  int count = instruction->args[2] ? 3 : instruction->args[1] ? 2 : 1;
  take_operands(writer, instruction->args, count, instruction->op == OP_SELECT ? 1 : count, operands);
  if (instruction->op == OP_TABLE || instruction->op == OP_ROW)
    return primary(table_value(writer->site->emitter, instruction, operands->text));
  if (writer->site->is_hasty && can_be_hasty(instruction))
    return primary(hasty_call(writer->arena, instruction, operands));
  return spell_arithmetic(writer->arena, instruction, operands);
}

static struct expression expression_of(struct writer *writer, int index) {
  const struct instruction *instruction = &writer->body->code.at[index];
  const char *x = writer->site->position[0];
  switch (instruction->op) {
  case OP_INDEX: return (struct expression){index_value(writer, instruction), RANK_UNARY};
  case OP_WALL: return primary(blend(writer, instruction));
  case OP_CALL: return primary(format(writer->arena, "called%d[x - x0]", index));
  case OP_FIELD: return primary(read_value(writer->site, instruction, NULL));
  case OP_SPREAD: return primary(spread_value(writer->site, instruction, index));
  case OP_PROFILE:
    return primary((writer->site->profile ? writer->site->profile : profile_value)(writer->site, instruction));
  case OP_GEOMETRY: return primary(geometry_value(writer, instruction, x));
  case OP_GATHER:
    return primary(
        read_value(writer->site, instruction, format(writer->arena, "cells[%d * PITCH + %s]", instruction->table, x)));
  default: return arithmetic(writer, instruction);
  }
}

/* Whether its expression has the instruction's type in C, so that no declaration is needed to convert it. */
static bool has_own_type(const struct writer *writer, const struct instruction *instruction) {
  if (instruction->op == OP_FIELD || instruction->op == OP_GATHER)
    return instruction->single == writer->site->emitter->grid->single;
  if (instruction->op == OP_SPREAD) return true;
  if (instruction->op == OP_CALL || instruction->op == OP_GEOMETRY) return !instruction->single;
  for (int i = 0; i < 3 && instruction->args[i] && instruction->op != OP_CONVERT; i++)
    if (writer->body->code.at[applicable(writer, instruction->args[i])].single != instruction->single) return false;
  return true;
}

/* A variable, or an element of one at constant subscripts, costs nothing to name again. */
static bool is_register(const char *text) {
  const char *subscripts = text + strcspn(text, "[( ");
  return !subscripts[strspn(subscripts, "[]0123456789")];
}

static bool is_product(const struct writer *writer, int index) {
  for (int p = 0; p < writer->site->emitter->group->passes[writer->site->pass].products.count; p++)
    if (applicable(writer, writer->body->results[p]) == index) return true;
  return false;
}

static void write_expression(struct writer *writer, int index) {
  const struct instruction *instruction = &writer->body->code.at[index];
  struct expression expression = expression_of(writer, index);
  bool exact = has_own_type(writer, instruction);
  if (exact && instruction->op == OP_FIELD && is_register(expression.text)) {
    writer->names[index] = expression.text;
  } else if (exact && writer->uses[index] == 1 && strlen(expression.text) <= LONGEST_EXPRESSION &&
             (!given_name(writer, index) || is_product(writer, index))) {
    APPEND(writer->arena, writer->stack, (struct waiting){index, expression});
    writer->names[index] = WAITS;
  } else {
    write_waiting(writer);
    write_constant(writer, index, expression.text);
  }
}

/* What needs no statement, or NULL. */
static const char *known_value(const struct writer *writer, int index) {
  const struct instruction *instruction = &writer->body->code.at[index];
  if (instruction->op == OP_CORRELATE && writer->site->correlation)
    return writer->site->correlation(writer->site, index);
  if (instruction->op == OP_CONSTANT)
    return number_literal(writer->arena, node_at(writer->graph, instruction->node)->value, instruction->single);
  return instruction->op == OP_PARAMETER ? uniform_name(writer->site->emitter, instruction->node) : NULL;
}

/* Brings an instruction into scope, after those that it depends on. */
static void compute(struct writer *writer, int index) {
  const struct instruction *instruction = &writer->body->code.at[index];
  if (writer->names[index] || (writer->names[index] = known_value(writer, index))) return;
  if (instruction->op == OP_WALL && !writer->site->blends) {
    write_choice(writer, instruction, writer->names[index] = new_name(writer, index));
  } else if (instruction->op == OP_CORRELATE) {
    write_waiting(writer);
    write_loop(writer, instruction, writer->names[index] = new_name(writer, index));
  } else {
    write_expression(writer, index);
  }
  APPEND(writer->arena, writer->in_scope, index);
}

static bool is_wanted(const struct site *site, int product) { return !(site->skipped & only_product(product)); }

static void count_uses(struct writer *writer, int products) {
  for (int p = 0; p < products; p++)
    writer->uses[applicable(writer, writer->body->results[p])] += is_wanted(writer->site, p);
  for (int i = writer->body->code.count - 1; i > 0; i--)
    for (int a = 0; a < 3 && writer->uses[i]; a++) writer->uses[applicable(writer, writer->body->code.at[i].args[a])]++;
}

/* A product can be an expression only if it is stored at once, and under no condition as a reduction's term may be. */
static const char *finish_product(struct writer *writer, int product) {
  const struct site *site = writer->site;
  const struct group *group = site->emitter->group;
  bool at_once = site->deliver || group->passes[site->pass].products.count == 1;
  const char *value = last_operand(
      writer, writer->body->results[product],
      site->delivers_always || (at_once && group->values.at[group->first_product[site->pass] + product].tally < 0));
  if (site->deliver) site->deliver(site, product, value);
  return value;
}

const char **emit_body(const struct site *site) {
  struct emitter *emitter = site->emitter;
  const struct pass *pass = &emitter->group->passes[site->pass];
  const struct body *body = site->guards ? &pass->guarded : &pass->plain;
  struct writer writer = {site,
                          emitter->arena,
                          emitter->text,
                          emitter->group->graph,
                          body,
                          NEW(emitter->arena, int, body->code.count),
                          NEW(emitter->arena, const char *, body->code.count),
                          .taken.arena = emitter->arena};
  const char **products = NEW(emitter->arena, const char *, pass->products.count);
  count_uses(&writer, pass->products.count);
  for (int i = 0; i < body->ordered; i++) {
    if (site->skipped && !writer.uses[applicable(&writer, body->order[i])]) continue;
    compute(&writer, applicable(&writer, body->order[i]));
    for (int p = 0; p < pass->products.count; p++)
      if (body->results[p] == body->order[i] && is_wanted(site, p)) products[p] = finish_product(&writer, p);
  }
  for (int p = 0; p < pass->products.count; p++)
    if (!products[p] && is_wanted(site, p)) products[p] = finish_product(&writer, p);
  return products;
}

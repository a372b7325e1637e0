/* Turns a pass's share of the graph into straight code for one point. Shifts and mirrors become the views of reads,
 * and each wall becomes a choice that covers only the indices which can reach it. */
#include "scheduler/passes/stages.h"

#include <string.h>

enum { DEEPEST_CHAIN = 100000 };

/* A node seen from the points of `range`. */
struct sight {
  int64_t node;
  struct view view;
  struct box range;
};

struct flattener {
  struct arena *arena;
  const struct stages *stages;
  const struct graph *graph;
  struct pass *pass;
  struct body *body;
  struct table seen, written;
  bool guards;
  int limit, depth;
};

static const struct view OWN_POINT = {.scale = {1, 1, 1}};

/* Away from its points a source is 0, and what is made of such values and numbers alone leaves the loop. */
static struct instruction with_cost(const struct body *body, struct instruction instruction) {
  enum op op = instruction.op;
  instruction.is_still = op >= OP_CONVERT || op == OP_CONSTANT || op == OP_PARAMETER || op == OP_SPREAD;
  for (int a = 0; a < 3 && instruction.args[a]; a++)
    instruction.is_still &= body->code.at[instruction.args[a]].is_still;
  instruction.cost = instruction.is_still ? 0 : op_facts(op)->cost;
  return instruction;
}

static int write_instruction(struct flattener *flattener, const struct instruction *instruction) {
  int index = table_get(&flattener->written, instruction, sizeof *instruction);
  if (index >= 0) return index;
  APPEND(flattener->arena, flattener->body->code, with_cost(flattener->body, *instruction));
  APPEND(flattener->arena, flattener->body->named, 0);
  table_put(&flattener->written, instruction, sizeof *instruction, flattener->body->code.count - 1);
  return flattener->body->code.count - 1;
}

static int flatten(struct flattener *flattener, struct sight *sight, int id);

static int write_read(struct flattener *flattener, const struct sight *sight, enum op op) {
  const struct node *node = node_at(flattener->graph, (int)sight->node);
  struct instruction read = {.op = op, .node = (int)sight->node, .single = node->single, .view = sight->view};
  if (op == OP_CALL) read.args[0] = flatten(flattener, &(struct sight){0}, node->args[1]);
  if (op_transfers(op))
    read = (struct instruction){OP_FIELD, .node = node->args[0], .table = node->child, .single = node->single,
                                .view = sight->view};
  if (op_reads_around(op)) {
    read.node = node->args[0];
    read.axis = node->axis;
    read.table = node->table;
  }
  for (int axis = 0; axis < AXES; axis++) {
    if (sight->view.scale[axis] == 1) continue;
    read.range.lo[axis] = sight->range.lo[axis];
    read.range.hi[axis] = sight->range.hi[axis];
  }
  return write_instruction(flattener, &read);
}

static int write_leaf(struct flattener *flattener, const struct sight *sight) {
  const struct node *node = node_at(flattener->graph, (int)sight->node);
  struct instruction leaf = {
      .op = node->variation == LITERAL ? OP_CONSTANT : OP_PARAMETER, .node = (int)sight->node, .single = node->single};
  if (node->op == OP_GEOMETRY)
    leaf = (struct instruction){.op = OP_GEOMETRY, .table = node->column, .single = node->single};
  if (node->op == OP_INDEX) leaf = (struct instruction){.op = OP_INDEX, .axis = node->axis};
  if (flattener->stages->profiles[sight->node]) {
    leaf.op = OP_PROFILE;
    leaf.axis = __builtin_ctz(node->varies);
  }
  if (leaf.op == OP_INDEX || leaf.op == OP_PROFILE) {
    leaf.view.scale[leaf.axis] = sight->view.scale[leaf.axis];
    leaf.view.offset[leaf.axis] = sight->view.offset[leaf.axis];
  }
  return write_instruction(flattener, &leaf);
}

static int write_spread(struct flattener *flattener, const struct sight *sight, const struct node *spread) {
  struct instruction read = {.op = OP_SPREAD, .node = (int)sight->node, .single = spread->single, .view = sight->view};
  if (spread->args[2]) read.args[0] = flatten(flattener, &(struct sight){0}, spread->args[2]);
  return write_instruction(flattener, &read);
}

static int flatten_map(struct flattener *flattener, const struct sight *sight, const struct node *map) {
  const struct grid *grid = grid_at(flattener->graph, map->grid);
  struct sight moved = *sight;
  int axis = map->axis;
  int64_t *scale = &moved.view.scale[axis], *offset = &moved.view.offset[axis], cells = grid->cells[axis];
  *scale *= map->scale;
  *offset = map->scale * *offset + map->lo;
  if (grid->periodic[axis]) *offset = wrap_index(*offset + cells / 2, cells) - cells / 2;
  /* From a single point, a mirror is a shift. */
  if (flattener->guards && box_size(&sight->range, axis) == 1) {
    *offset += (*scale - 1) * sight->range.lo[axis];
    *scale = 1;
  }
  return flatten(flattener, &moved, map->args[0]);
}

/* The sight from just those points that see an index from lo to hi. */
static struct sight seeing(const struct sight *sight, int axis, int64_t lo, int64_t hi) {
  struct sight seen = *sight;
  int64_t offset = sight->view.offset[axis];
  if (sight->view.scale[axis] == 1) seen.range = box_clip(seen.range, axis, lo - offset, hi - offset);
  else if (sight->view.scale[axis] == -1) seen.range = box_clip(seen.range, axis, offset - hi, offset - lo);
  else if (offset < lo || offset > hi) seen.range = EMPTY_BOX;
  return seen;
}

/* One axis's ghosts may read further along another than the plain form does, as a bent wall's do. A form that tests
 * only the first axis relies on the interior along the other. */
static void keep_interior_from(struct pass *pass, const struct box *ghosts, int axis) {
  int64_t lo = ghosts->lo[axis], hi = ghosts->hi[axis];
  if (lo > pass->interior.hi[axis] || hi < pass->interior.lo[axis]) return;
  bool is_lower = lo - pass->box.lo[axis] <= pass->box.hi[axis] - hi;
  pass->interior = box_clip(pass->interior, axis, is_lower ? hi + 1 : -UNBOUNDED, is_lower ? UNBOUNDED : lo - 1);
}

/* A wall has three sides: the inside, and the ghosts below and above. The plain form takes the inside, and shrinks the
 * pass's interior to where that is right. The guarded form tests the index for each side that can be seen. */
static int flatten_choice(struct flattener *flattener, struct sight *sight, const struct node *choice) {
  int axis = choice->axis;
  struct sight sides[] = {seeing(sight, axis, choice->lo, choice->hi),
                          seeing(sight, axis, -2 * UNBOUNDED, choice->lo - 1),
                          seeing(sight, axis, choice->hi + 1, 2 * UNBOUNDED)};
  if (!flattener->guards) {
    struct box *interior = &flattener->pass->interior, inside = sides[0].range;
    if (!box_is_empty(&sides[1].range) || !box_is_empty(&sides[2].range))
      *interior = box_clip(*interior, axis, inside.lo[axis], inside.hi[axis]);
    return flatten(flattener, sight, choice->args[0]);
  }
  int result = 0;
  for (int i = 0; i < 3; i++) {
    if (box_is_empty(&sides[i].range)) continue;
    int value = flatten(flattener, &sides[i], choice->args[i]);
    struct instruction guard = {.op = OP_WALL, .args = {result, value}, .axis = axis, .single = choice->single};
    guard.range.lo[axis] = sides[i].range.lo[axis];
    guard.range.hi[axis] = sides[i].range.hi[axis];
    bool is_tested = i > 0 && sight->view.scale[axis] != 0;
    if (is_tested) keep_interior_from(flattener->pass, &sides[i].range, axis);
    result = is_tested ? write_instruction(flattener, &guard) : value;
  }
  return result;
}

static bool is_readable(const struct flattener *flattener, const struct sight *sight) {
  int id = (int)sight->node, level = flattener->stages->level[id];
  if (op_is_given(node_at(flattener->graph, id)->op)) return true;
  if (!level || level >= flattener->pass->level) return false;
  return flattener->stages->kept[id] || !memcmp(&sight->view, &OWN_POINT, sizeof OWN_POINT);
}

static int flatten_node(struct flattener *flattener, struct sight *sight) {
  const struct node *node = node_at(flattener->graph, (int)sight->node);
  if (node->variation <= UNIFORM || node->op == OP_INDEX || node->op == OP_GEOMETRY ||
      flattener->stages->profiles[sight->node])
    return write_leaf(flattener, sight);
  if (is_readable(flattener, sight)) return write_read(flattener, sight, OP_FIELD);
  if (op_reads_around(node->op) || op_transfers(node->op)) return write_read(flattener, sight, node->op);
  if (node->op == OP_SPREAD) return write_spread(flattener, sight, node);
  if (node->op == OP_MAP) return flatten_map(flattener, sight, node);
  if (node->op == OP_WALL || node->op == OP_PIN) return flatten_choice(flattener, sight, node);
  if (op_holds(node->op)) return flatten(flattener, sight, node->args[0]);
  struct instruction instruction = {.op = node->op, .single = node->single};
  if (node->data) instruction.node = (int)sight->node;
  for (int i = 0; i < 3 && node->args[i]; i++) instruction.args[i] = flatten(flattener, sight, node->args[i]);
  return write_instruction(flattener, &instruction);
}

/* The points that see the hole of a packed node, where it is 0. */
static struct box seen_hole(const struct flattener *flattener, const struct sight *sight) {
  struct box hole = packing_of(flattener->graph, (int)sight->node)->hole;
  for (int axis = 0; axis < AXES; axis++) {
    if (slab_spans(&hole, axis)) continue;
    if (sight->view.scale[axis] != 1) return EMPTY_BOX;
    if (hole.lo[axis] > -UNBOUNDED) hole.lo[axis] -= sight->view.offset[axis];
    if (hole.hi[axis] < UNBOUNDED) hole.hi[axis] -= sight->view.offset[axis];
  }
  return hole;
}

/* Slabs are like walls: the plain form knows nothing of them, and the pass's interior shrinks to their hole. Where that
 * would leave little of it, the node is computed everywhere. */
static int flatten_packed(struct flattener *flattener, struct sight *sight) {
  struct pass *pass = flattener->pass;
  struct box hole = seen_hole(flattener, sight), before = box_overlap(pass->interior, pass->box),
             after = box_overlap(before, hole);
  bool single = node_at(flattener->graph, (int)sight->node)->single;
  if (box_is_empty(&after)) return flatten_node(flattener, sight);
  if (!flattener->guards && 2 * box_volume(&after) > box_volume(&before))
    pass->interior = box_overlap(pass->interior, hole);
  if (!lies_within(pass->interior, hole)) return flatten_node(flattener, sight);
  int result = write_instruction(flattener, &(struct instruction){.op = OP_CONSTANT, .single = single});
  int value = flattener->guards ? flatten_node(flattener, sight) : 0;
  for (int axis = 0; axis < AXES && value; axis++) {
    struct instruction guard = {.op = OP_WALL, .args = {result, value}, .axis = axis, .table = 1, .single = single};
    guard.range.lo[axis] = hole.lo[axis] > -UNBOUNDED ? hole.lo[axis] : pass->box.lo[axis];
    guard.range.hi[axis] = hole.hi[axis] < UNBOUNDED ? hole.hi[axis] : pass->box.hi[axis];
    if (!slab_spans(&hole, axis)) result = write_instruction(flattener, &guard);
  }
  return result;
}

static int flatten(struct flattener *flattener, struct sight *sight, int id) {
  if (flattener->body->code.count > flattener->limit) return 0;
  sight->node = id;
  int index = table_get(&flattener->seen, sight, sizeof *sight);
  if (index >= 0) return index;
  if (++flattener->depth > DEEPEST_CHAIN)
    fail(flattener->arena->error, FAULT_INPUT,
         "one stage chains more than %d operations; use fewer stages or shorter sums", DEEPEST_CHAIN);
  index = (node_at(flattener->graph, id)->packing ? flatten_packed : flatten_node)(flattener, sight);
  flattener->depth--;
  if (node_at(flattener->graph, id)->name && !flattener->body->named.at[index]) flattener->body->named.at[index] = id;
  sight->node = id;
  table_put(&flattener->seen, sight, sizeof *sight, index);
  return index;
}

static bool flatten_body(struct flattener flattener, struct body *body, bool guards) {
  struct arena *scratch = arena_child(flattener.arena);
  const struct pass *pass = flattener.pass;
  flattener.seen.arena = flattener.written.arena = scratch;
  flattener.body = body;
  flattener.guards = guards;
  APPEND(flattener.arena, body->code, (struct instruction){0});
  APPEND(flattener.arena, body->named, 0);
  body->results = NEW(flattener.arena, int, pass->products.count);
  for (int i = 0; i < pass->products.count; i++) {
    int id = pass->products.at[i].node;
    if (op_is_reduction(node_at(flattener.graph, id)->op)) id = node_at(flattener.graph, id)->args[0];
    body->results[i] = flatten(&flattener, &(struct sight){.view = OWN_POINT, .range = pass->box}, id);
  }
  arena_clear(scratch);
  return body->code.count <= flattener.limit;
}

bool flatten_pass(struct arena *arena, const struct stages *stages, struct pass *pass, int limit) {
  const struct box everywhere = EVERYWHERE;
  struct flattener flattener = {
      .arena = arena, .stages = stages, .graph = stages->program->graph, .pass = pass, .limit = limit};
  pass->interior = everywhere;
  if (!flatten_body(flattener, &pass->plain, false)) return false;
  if (memcmp(&pass->interior, &everywhere, sizeof everywhere) == 0) {
    pass->guarded = pass->plain;
    return true;
  }
  if (!flatten_body(flattener, &pass->guarded, true)) return false;
  if (box_is_empty(&pass->interior)) pass->plain = pass->guarded;
  return true;
}

struct box instruction_reach(const struct graph *graph, const struct instruction *read) {
  struct box reach;
  for (int axis = 0; axis < AXES; axis++) {
    int64_t slope = read->view.scale[axis] - 1; /* never above 0 */
    int64_t radius = read->op == OP_CORRELATE && axis == read->axis ? graph->tables.at[read->table].count / 2 : 0;
    if (read->op == OP_CALL && axis == 0) radius = graph->host.distance;
    if (read->op == OP_GATHER && axis == 0) radius = grid_of(graph, read->node)->mesh->distance;
    reach.lo[axis] = read->view.offset[axis] + slope * read->range.hi[axis] - radius;
    reach.hi[axis] = read->view.offset[axis] + slope * read->range.lo[axis] + radius;
  }
  return reach;
}

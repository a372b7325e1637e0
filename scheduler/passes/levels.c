/* Decides which nodes become values, and at which level each node is computed.
 *
 * A node that is read at other points is either kept, as a value that an earlier level has made, or recomputed at each
 * offset. Kept nodes, results and reductions are computed as early as they can be. That leaves the arithmetic between
 * them free to go to any of several levels, and a minimum cut chooses so that the fewest values cross each level. */
#include "scheduler/passes/mincut.h"
#include "scheduler/passes/stages.h"

struct leveller {
  struct arena *arena;
  struct stages *stages;
  const struct graph *graph;
  int_list used;   /* the nodes that the program needs, in order */
  int_list centre; /* those that are computed once, at their own point, and have no level yet */
  int *earliest;
  bool *late;        /* comes a level after the states that it is made of */
  bool has_late;     /* then stencils on states wait a level too, and so leave that one to pointwise work */
  bool *required;    /* must be computed at its earliest level */
  int_list *sources; /* of a centre node: the centre nodes and fields that it reads */
};

static bool is_varying(const struct leveller *leveller, int id) {
  return node_at(leveller->graph, id)->variation == VARYING;
}

/* Arrays hold the fields' precision, so a product that a single-precision pipeline takes in double is never a value. */
static bool is_wider_than_arrays(const struct leveller *leveller, int id) {
  return grid_of(leveller->graph, id)->single && !node_at(leveller->graph, id)->single;
}

/* Keeps whole states and what must lie in an array; and if stencils are shared, shifted nodes with shifts beneath them.
 */
static void keep_states_and_stencils(struct leveller *leveller) {
  bool *kept = leveller->stages->kept, *holds_shift = NEW(leveller->arena, bool, leveller->stages->nodes);
  for (int i = 0; i < leveller->used.count; i++) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    if (node->variation != VARYING || op_is_given(node->op)) continue;
    kept[id] |= (node->is_state && node->op != OP_WALL) || op_holds(node->op) ||
                (op_reads_around(node->op) && node->op != OP_GATHER);
    int operand = node->args[0];
    kept[operand] |=
        (op_reads_around(node->op) || op_transfers(node->op)) && !op_is_given(node_at(leveller->graph, operand)->op);
    if (op_moves(node->op) && shares_stencils(leveller->stages->sharing) &&
        !op_moves(node_at(leveller->graph, operand)->op))
      kept[operand] |= holds_shift[operand];
    holds_shift[id] = node->op == OP_MAP && node->scale == 1;
    for (int a = 0; a < (node->op == OP_WALL ? 1 : 3); a++)
      holds_shift[id] |= holds_shift[node->args[a]] && !kept[node->args[a]];
  }
}

/* Whether a node depends on a field that the program changes, or on a kept node. */
static bool *find_evolving(const struct leveller *leveller) {
  const struct program *program = leveller->stages->program;
  bool *evolving = NEW(leveller->arena, bool, leveller->stages->nodes);
  struct table written = {.arena = leveller->arena};
  for (int r = 0; r < program->results.count; r++) table_put(&written, &program->results.at[r].slot, sizeof(int), r);
  for (int i = 0; i < leveller->used.count; i++) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    evolving[id] = node->op == OP_FIELD && table_get(&written, &node->slot, sizeof(int)) >= 0;
    for (int a = 0; a < 3 && node->variation == VARYING; a++) evolving[id] |= evolving[node->args[a]];
    evolving[id] |= leveller->stages->kept[id];
  }
  return evolving;
}

/* Keeps the costly coefficients that several stages use, such as a fixed conductivity's means on the faces. */
static void keep_coefficients(struct leveller *leveller) {
  const bool *evolving = find_evolving(leveller);
  bool *costly = NEW(leveller->arena, bool, leveller->stages->nodes);
  int *uses = NEW(leveller->arena, int, leveller->stages->nodes);
  for (int i = 0; i < leveller->used.count; i++) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    if (node->variation != VARYING || leveller->stages->profiles[id] || node->op == OP_SPREAD || node->packing)
      continue;
    costly[id] = op_facts(node->op)->cost >= COSTLY;
    for (int a = 0; a < 3; a++) costly[id] |= costly[node->args[a]];
  }
  for (int i = leveller->used.count - 1; i >= 0; i--) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    bool keeps =
        !evolving[id] && costly[id] && uses[id] > 1 && !op_moves(node->op) && !is_wider_than_arrays(leveller, id);
    leveller->stages->kept[id] |= keeps;
    for (int a = 0; a < (node->op == OP_WALL ? 1 : 3) && !keeps; a++)
      uses[node->args[a]] = LESSER(uses[node->args[a]] + (evolving[id] ? 1 : uses[id]), 2);
  }
}

/* Keeps costly operations that lie beneath a shift, with no kept node between. */
static void keep_costly(struct leveller *leveller) {
  bool *kept = leveller->stages->kept, *moved = NEW(leveller->arena, bool, leveller->stages->nodes);
  for (int i = leveller->used.count - 1; i >= 0; i--) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    if (node->variation != VARYING) continue;
    if (!kept[id] && moved[id] && op_facts(node->op)->cost >= COSTLY && !is_wider_than_arrays(leveller, id)) {
      kept[id] = true;
      leveller->late[id] = leveller->has_late = leveller->stages->sharing == SHARE_LATE;
    }
    for (int a = 0; a < (node->op == OP_WALL ? 1 : 3); a++)
      moved[node->args[a]] |= (node->op == OP_MAP && node->scale == 1) || (moved[id] && !kept[id]);
  }
}

/* A kept node can be read at other points one level after its own; any other, as soon as all beneath it can. */
static void find_earliest(struct leveller *leveller) {
  int *earliest = leveller->earliest, *elsewhere = NEW(leveller->arena, int, leveller->stages->nodes);
  int *after_states = NEW(leveller->arena, int, leveller->stages->nodes);
  for (int i = 0; i < leveller->used.count; i++) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    earliest[id] = elsewhere[id] = 1;
    for (int a = 0; a < 3; a++) {
      int arg = node->args[a];
      earliest[id] =
          GREATER(earliest[id], op_moves(node->op) || op_reads_around(node->op) ? elsewhere[arg] : earliest[arg]);
      elsewhere[id] = GREATER(elsewhere[id], elsewhere[arg]);
      after_states[id] = GREATER(after_states[id], after_states[arg]);
    }
    if (leveller->late[id]) earliest[id] = GREATER(earliest[id], after_states[id]);
    if (leveller->stages->kept[id] && node->is_state) after_states[id] = earliest[id] + 1;
    if (op_is_reduction(node->op)) elsewhere[id] = ++earliest[id];
    if (op_is_made_between(node->op) || op_transfers(node->op)) earliest[id] = elsewhere[id];
    if (leveller->stages->kept[id]) elsewhere[id] = earliest[id] + 1;
    if (leveller->has_late && (node->op == OP_FIELD || (leveller->stages->kept[id] && node->is_state))) elsewhere[id]++;
  }
}

/* Works down from the required nodes, as far as the next shift or wall. Expressions of fields that never change are
 * cheaper to recompute than to carry from level to level. */
static void find_centre(struct leveller *leveller, bool *is_centre) {
  const bool *evolving = find_evolving(leveller);
  for (int i = leveller->used.count - 1; i >= 0; i--) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    leveller->required[id] |= leveller->stages->kept[id] || op_is_reduction(node->op);
    is_centre[id] |= leveller->required[id];
    if (node->op == OP_CONVERT && is_wider_than_arrays(leveller, node->args[0])) continue;
    if (node->packing) continue; /* to carry a part of its arithmetic would take a whole array */
    for (int a = 0; a < 3 && is_centre[id] && !op_moves(node->op); a++) {
      enum op op = node_at(leveller->graph, node->args[a])->op;
      is_centre[node->args[a]] |= evolving[node->args[a]] && !op_moves(op) && !op_is_given(op);
    }
  }
}

/* A centre node reads its centre arguments, and through any other argument the values that recomputing it takes. */
static void find_sources(struct leveller *leveller) {
  bool *is_centre = NEW(leveller->arena, bool, leveller->stages->nodes);
  int_list *values = NEW(leveller->arena, int_list, leveller->stages->nodes); /* those that recomputing a node reads */
  bool *recomputed = NEW(leveller->arena, bool, leveller->stages->nodes);
  find_centre(leveller, is_centre);
  for (int i = leveller->used.count - 1; i >= 0; i--) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    bool spreads = op_moves(node->op) || (recomputed[id] && !leveller->stages->kept[id]);
    for (int a = 0; a < 3; a++) recomputed[node->args[a]] |= spreads || !is_centre[node->args[a]];
  }
  for (int i = 0; i < leveller->used.count; i++) {
    int id = leveller->used.at[i];
    const struct node *node = node_at(leveller->graph, id);
    bool is_value = leveller->stages->kept[id] || op_is_given(node->op);
    if (is_value) APPEND(leveller->arena, values[id], id);
    if (is_centre[id]) APPEND(leveller->arena, leveller->centre, id);
    for (int a = 0; a < 3; a++) {
      int arg = node->args[a];
      if (!is_varying(leveller, arg)) continue;
      bool direct = is_centre[arg] && !op_moves(node->op);
      if (is_centre[id] && direct) int_list_add(leveller->arena, &leveller->sources[id], arg);
      for (int v = 0; v < values[arg].count; v++) {
        if (is_centre[id] && !direct) int_list_add(leveller->arena, &leveller->sources[id], values[arg].at[v]);
        if (recomputed[id] && !is_value && is_varying(leveller, id))
          int_list_add(leveller->arena, &values[id], values[arg].at[v]);
      }
    }
  }
}

/* A reduction's result is known one level after its terms are computed. */
static int due_level(const struct leveller *leveller, int id) {
  return leveller->earliest[id] - op_is_reduction(node_at(leveller->graph, id)->op);
}

/* Places the nodes that are due at a level, and whatever they need that has no level yet. */
static void place_required(struct leveller *leveller, int level) {
  int *levels = leveller->stages->level;
  for (int i = leveller->centre.count - 1; i >= 0; i--) {
    int id = leveller->centre.at[i];
    if (!levels[id] && leveller->required[id] && due_level(leveller, id) == level) levels[id] = level;
    for (int s = 0; levels[id] == level && s < leveller->sources[id].count; s++) {
      int source = leveller->sources[id].at[s];
      if (!levels[source] && !op_is_given(node_at(leveller->graph, source)->op)) levels[source] = level;
    }
  }
}

struct cut {
  const struct leveller *leveller;
  struct network network;
  struct table vertices;
  int level;
};

static bool is_placed(const struct leveller *leveller, int id) {
  return leveller->stages->level[id] || op_is_given(node_at(leveller->graph, id)->op);
}

static bool is_optional(const struct cut *cut, int id) {
  return !is_placed(cut->leveller, id) && cut->leveller->earliest[id] <= cut->level;
}

/* The source's side of the cut is what has been computed by the end of this level. A node is two vertices, and the edge
 * between them is cut if later levels read it. That costs one pass over memory to read a value that exists anyway, and
 * two to write and read a new one. */
static int vertex_of(struct cut *cut, int id) {
  int vertex = table_get(&cut->vertices, &id, sizeof id);
  if (vertex >= 0) return vertex;
  const struct stages *stages = cut->leveller->stages;
  bool placed = is_placed(cut->leveller, id), exists = placed && (stages->kept[id] || stages->level[id] < cut->level);
  vertex = network_add_vertex(&cut->network);
  network_connect(&cut->network, vertex, network_add_vertex(&cut->network), exists ? 1 : 2);
  if (placed) network_connect(&cut->network, SOURCE, vertex, UNCUTTABLE);
  table_put(&cut->vertices, &id, sizeof id, vertex);
  return vertex;
}

/* Computes now whichever optional nodes leave the fewest values to carry: partial sums or the terms of the sums. */
static void place_optional(struct leveller *leveller, struct arena *scratch, int level) {
  struct cut cut = {leveller, network_new(scratch), {.arena = scratch}, level};
  for (int i = 0; i < leveller->centre.count; i++) {
    int id = leveller->centre.at[i];
    if (is_placed(leveller, id)) continue;
    int reader = is_optional(&cut, id) ? vertex_of(&cut, id) : SINK;
    for (int s = 0; s < leveller->sources[id].count; s++) {
      int source = leveller->sources[id].at[s];
      if (!is_placed(leveller, source) && !is_optional(&cut, source)) continue;
      int vertex = vertex_of(&cut, source);
      network_connect(&cut.network, vertex + 1, reader, UNCUTTABLE);
      if (reader != SINK) network_connect(&cut.network, reader, vertex, UNCUTTABLE);
    }
  }
  const bool *now = network_cut(&cut.network);
  for (int i = 0; i < leveller->centre.count; i++) {
    int id = leveller->centre.at[i];
    if (is_optional(&cut, id) && now[table_get(&cut.vertices, &id, sizeof id)]) leveller->stages->level[id] = level;
  }
}

static void forget_placed(struct leveller *leveller) {
  int left = 0;
  for (int i = 0; i < leveller->centre.count; i++)
    if (!is_placed(leveller, leveller->centre.at[i])) leveller->centre.at[left++] = leveller->centre.at[i];
  leveller->centre.count = left;
}

int *assign_levels(struct arena *arena, struct stages *stages, const struct box *demand) {
  const struct program *program = stages->program;
  struct leveller leveller = {.arena = arena, .stages = stages, .graph = program->graph};
  leveller.earliest = NEW(arena, int, stages->nodes);
  leveller.late = NEW(arena, bool, stages->nodes);
  leveller.required = NEW(arena, bool, stages->nodes);
  leveller.sources = NEW(arena, int_list, stages->nodes);
  for (int id = 1; id < stages->nodes; id++)
    if (!box_is_empty(&demand[id])) APPEND(arena, leveller.used, id);
  for (int i = 0; i < program->results.count; i++) {
    int id = program->results.at[i].node;
    leveller.required[id] =
        node_at(program->graph, id)->op != OP_FIELD && node_at(program->graph, id)->op != OP_SOLUTION;
  }
  keep_states_and_stencils(&leveller);
  if (stages->sharing == SHARE_COEFFICIENTS) keep_coefficients(&leveller);
  if (stages->sharing == SHARE_COSTLY || stages->sharing == SHARE_LATE) keep_costly(&leveller);
  find_earliest(&leveller);
  find_sources(&leveller);
  int last = 0;
  for (int i = 0; i < leveller.centre.count; i++) last = GREATER(last, due_level(&leveller, leveller.centre.at[i]));
  struct arena *scratch = arena_child(arena);
  for (int level = 1; level <= last; level++) {
    place_required(&leveller, level);
    place_optional(&leveller, scratch, level);
    forget_placed(&leveller);
    arena_clear(scratch);
  }
  return leveller.earliest;
}

/* Splits an equation into its operator and its right side, with the arithmetic that was written. */
#include "pipelines/lower/finish.h"
#include "pipelines/solves/builder.h"

/* In multiply-adds: a load; and what is worth an array, if it is read in every iteration or just once. */
enum { LOAD_COST = 4, WORTH_AN_ARRAY = 8, WORTH_A_PASS = 200 };

static enum degree degree_of(const struct node *node, const unsigned char *degrees) {
  enum degree a = degrees[node->args[0]], b = degrees[node->args[1]], c = degrees[node->args[2]];
  enum degree highest = GREATER(a, GREATER(b, c));
  if (highest != DEGREE_LINEAR) return highest;
  switch (node->op) {
  case OP_MAP:
  case OP_WALL:
  case OP_PIN:
  case OP_HOLD:
  case OP_CORRELATE:
  case OP_GATHER:
  case OP_CONVERT:
  case OP_NEGATE:
  case OP_ADD:
  case OP_SUBTRACT: return DEGREE_LINEAR;
  case OP_MULTIPLY:
  case OP_SCALE:
  case OP_FMA: return a && b ? DEGREE_OTHER : DEGREE_LINEAR;
  case OP_DIVIDE:
  case OP_QUOTIENT: return b ? DEGREE_OTHER : DEGREE_LINEAR;
  case OP_SELECT: return a ? DEGREE_OTHER : DEGREE_LINEAR;
  default: return node->op < OP_CONVERT ? DEGREE_GLOBAL : DEGREE_OTHER;
  }
}

const unsigned char *find_degrees(struct arena *arena, const struct graph *graph, const struct equation *equations,
                                  int count) {
  unsigned char *degrees = NEW(arena, unsigned char, graph->nodes.count);
  int first = graph->nodes.count;
  for (int e = 0; e < count; e++) {
    degrees[equations[e].unknown] = DEGREE_LINEAR;
    first = LESSER(first, equations[e].unknown);
  }
  for (int id = first; id < graph->nodes.count; id++)
    if (!degrees[id]) degrees[id] = (char)degree_of(node_at(graph, id), degrees);
  return degrees;
}

void add_operand(struct builder *builder, int node, struct operand operand) {
  APPEND(builder->scratch, builder->operands, node);
  APPEND(builder->graph->arena, builder->system->operands, operand);
}

static bool is_unread(const struct builder *builder, int id) { return !id || box_is_empty(&builder->demand[id]); }

/* A wall whose ghosts the equations do not read. */
static bool is_idle_wall(const struct builder *builder, int id) {
  const struct node *node = node_at(builder->graph, id);
  const struct box *demand = &builder->demand[id];
  return node->op == OP_WALL && demand->lo[node->axis] >= node->lo && demand->hi[node->axis] <= node->hi;
}

/* Whether a value comes from the outer program however cheap it is. */
static bool is_opaque(const struct node *node) {
  if (node->variation <= UNIFORM) return node->variation == UNIFORM;
  if (op_moves(node->op)) return false;
  return node->is_state ||
         (node->op < OP_CONVERT && node->op != OP_INDEX && node->op != OP_GEOMETRY && node->op != OP_PIN);
}

/* Takes what it costs to compute a node again from `budget`, and stops when that is spent. */
static void charge(const struct graph *graph, int id, int *budget) {
  const struct node *node = node_at(graph, id);
  if (node->variation <= UNIFORM || *budget < 0) return;
  *budget -= is_opaque(node) ? LOAD_COST : node->op == OP_CONVERT ? 0 : op_facts(node->op)->cost;
  for (int a = 0; a < (node->op == OP_WALL || node->op == OP_PIN ? 1 : 3) && !is_opaque(node); a++)
    charge(graph, node->args[a], budget);
}

/* A costly formula along one axis will be a profile. */
static bool needs_operand(const struct builder *builder, int id) {
  const struct graph *graph = builder->graph;
  const struct node *node = node_at(graph, id);
  int budget = builder->is_tridiagonal ? WORTH_A_PASS : WORTH_AN_ARRAY;
  if (is_opaque(node)) return true;
  if (op_moves(node->op)) return false;
  if (node->variation == POSITIONAL && __builtin_popcount(node->varies) == 1 && !graph->domain.mesh) return false;
  charge(graph, id, &budget);
  return budget < 0;
}

static int take_as_operand(struct builder *builder, int id) {
  struct graph *graph = builder->graph;
  struct linear_system *system = builder->system;
  bool is_array = !node_is_uniform(graph, id), single = node_at(graph, id)->single;
  int place = is_array ? system->slots++ : system->numbers++;
  builder->has_coefficient_arrays |= is_array;
  add_operand(builder, id, (struct operand){is_array, place, builder->demand[id]});
  return build_convert(graph, is_array ? slot_node(graph, 0, place, "coefficient") : number_node(graph, place), single);
}

/* It is made once, and not for each solve. */
static int take_as_formula(struct builder *builder, int id) {
  struct graph *graph = builder->graph;
  struct linear_system *system = builder->system;
  struct program *finished = program_new(builder->lowering, "formula");
  APPEND(graph->arena, finished->results, (struct result){id, -1, builder->demand[id]});
  program_finish(builder->lowering, finished);
  builder->lowering->pipeline->programs.count--;
  if (!system->formulas) system->formulas = system_program(builder, "coefficients", true);
  finished->results.at->slot = system->slots;
  APPEND(graph->arena, system->formulas->results, *finished->results.at);
  builder->has_coefficient_arrays = true;
  return build_convert(graph, slot_node(graph, 0, system->slots++, "coefficient"), node_at(graph, id)->single);
}

/* With other arguments, of which the absent ones are zeros. */
static int rebuilt(struct graph *graph, struct node node, const int args[3]) {
  for (int a = 0; a < 3; a++) {
    bool single = node_at(graph, node.args[a])->single;
    if (node.args[a]) node.args[a] = build_convert(graph, or_zero(graph, args[a]), single);
  }
  node.is_state = false;
  node.name = NULL;
  node.packing = 0;
  if (op_reads_around(node.op) && node_at(graph, node.args[0])->variation != VARYING)
    node.args[0] = build_array(graph, node.args[0]);
  return graph_intern(graph, node);
}

int import_node(struct builder *builder, int id) {
  struct graph *graph = builder->graph;
  struct node node = *node_at(graph, id);
  if (node.variation <= FIXED) return id;
  if (is_unread(builder, id)) return 0;
  if (is_idle_wall(builder, id)) return import_node(builder, node.args[0]);
  int known = table_get(&builder->imported, &id, sizeof id), args[3];
  if (known >= 0) return known;
  if (needs_operand(builder, id)) {
    bool is_fixed = node.variation == POSITIONAL && !(node.varies & VARIES_IN_TIME);
    known = is_fixed && builder->problem && !builder->is_tridiagonal ? take_as_formula(builder, id)
                                                                     : take_as_operand(builder, id);
  } else {
    for (int a = 0; a < 3; a++) args[a] = import_node(builder, node.args[a]);
    known = rebuilt(graph, node, args);
  }
  graph_replace(&builder->imported, id, known);
  return known;
}

struct splitter {
  struct builder *builder;
  const int *values; /* of the unknowns; NULL for the constant part */
  bool imports;
  struct table known;
};

static int split(struct splitter *splitter, int id);

static int factor_of(struct splitter *splitter, int id) {
  if (splitter->builder->degrees[id]) return split(splitter, id);
  return splitter->imports ? import_node(splitter->builder, id) : id;
}

static int split_product(struct splitter *splitter, struct node node) {
  struct graph *graph = splitter->builder->graph;
  const unsigned char *degrees = splitter->builder->degrees;
  int addend = node.op == OP_FMA ? split(splitter, node.args[2]) : 0, varied = degrees[node.args[1]] != DEGREE_NONE;
  bool counts = degrees[node.args[varied]] ? split(splitter, node.args[varied]) != 0 : !splitter->values;
  if (!counts) return addend;
  int args[3] = {factor_of(splitter, node.args[0]), factor_of(splitter, node.args[1]), addend};
  if (node.op == OP_QUOTIENT) args[2] = factor_of(splitter, node.args[2]);
  if (node.op == OP_FMA && !addend)
    node = (struct node){OP_MULTIPLY, {node.args[0], node.args[1]}, .single = node.single};
  return rebuilt(graph, node, args);
}

static int split_node(struct splitter *splitter, int id) {
  struct builder *builder = splitter->builder;
  struct graph *graph = builder->graph;
  struct node node = *node_at(graph, id);
  for (int e = 0; e < builder->problem->count; e++)
    if (builder->problem->equations[e].unknown == id) return splitter->values ? splitter->values[e] : 0;
  if (is_idle_wall(builder, id)) return split(splitter, node.args[0]);
  if (node.op >= OP_MULTIPLY && node.op <= OP_QUOTIENT) return split_product(splitter, node);
  int args[3] = {0};
  for (int a = node.op == OP_SELECT; a < 3; a++) args[a] = split(splitter, node.args[a]);
  if (!args[0] && !args[1] && !args[2]) return 0;
  if (node.op == OP_SELECT) args[0] = factor_of(splitter, node.args[0]);
  if ((node.op == OP_ADD || node.op == OP_SUBTRACT) && !args[1]) return args[0];
  if (node.op == OP_ADD && !args[0]) return args[1];
  if (node.op == OP_SUBTRACT && !args[0]) return build_op(graph, OP_NEGATE, args[1], 0, 0);
  if (node.op == OP_HOLD && (node.packing || node_at(graph, args[0])->op == OP_FIELD)) return args[0];
  return rebuilt(graph, node, args);
}

static int split(struct splitter *splitter, int id) {
  const struct builder *builder = splitter->builder;
  const struct node *node = node_at(builder->graph, id);
  if (is_unread(builder, id) || (node->variation == LITERAL && node->value == 0)) return 0;
  if (!builder->degrees[id]) return splitter->values ? 0 : id;
  int part = table_get(&splitter->known, &id, sizeof id);
  if (part < 0) graph_replace(&splitter->known, id, part = split_node(splitter, id));
  return part;
}

int constant_part(struct builder *builder, int id) {
  return split(&(struct splitter){builder, .known.arena = builder->scratch}, id);
}

int linear_part(struct builder *builder, int id, const int *values, bool imports) {
  return split(&(struct splitter){builder, values, imports, {.arena = builder->scratch}}, id);
}

int apply_to(struct builder *builder, int equation, enum vector vector) {
  int *values = NEW(builder->scratch, int, builder->problem->count);
  for (int u = 0; u < builder->problem->count; u++) values[u] = vector_node(builder, vector, u);
  return or_zero(builder->graph, linear_part(builder, builder->rows[equation].residual, values, true));
}

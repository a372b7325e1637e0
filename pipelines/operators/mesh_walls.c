/* Reading across edges. At a wall, an expression is the same expression of its fields' ghosts. */
#include "pipelines/operators/ingredients.h"
#include "pipelines/operators/mesh_operators.h"

static bool is_mark(const struct node *node) { return node->op == OP_WALL && node->mark; }

static bool is_position(const struct node *node) { return node->op == OP_GEOMETRY && node->column <= CELL_Y; }

static int with_arguments(struct graph *graph, struct node node) {
  node.is_state = false;
  node.name = NULL;
  return graph_intern(graph, node);
}

/* An expression of x and y at the centre beyond an edge; 0 if it uses any other table. */
static int recomputed_beyond(struct lowering *lowering, struct table *known, int id, int edge) {
  struct node node = *node_at(lowering->graph, id);
  if (node.variation <= UNIFORM) return id;
  if (is_mark(&node)) return recomputed_beyond(lowering, known, node.args[0], edge);
  if (node.op == OP_GEOMETRY) return is_position(&node) ? mesh_table(lowering, node.column, edge + FROM_BEYOND) : 0;
  int moved = table_get(known, &id, sizeof id);
  if (moved >= 0) return moved;
  for (int i = 0; i < 3; i++) {
    if (!node.args[i]) continue;
    node.args[i] = recomputed_beyond(lowering, known, node.args[i], edge);
    if (!node.args[i]) return 0;
  }
  graph_replace(known, id, moved = with_arguments(lowering->graph, node));
  return moved;
}

/* With levels, the ghosts above and below are gathered too, so they are held in an array. An array of floats would
 * round what is made of coordinates alone, so that is computed again. */
int gather(struct lowering *lowering, int node, int edge) {
  struct graph *graph = lowering->graph;
  bool flat = graph->domain.dimensions == 1, single = graph->domain.single;
  if (flat) node = without_ghosts(graph, node);
  if (node_is_uniform(graph, node)) return node;
  if (single && !node_at(graph, node)->single && node_at(graph, node)->variation == POSITIONAL) {
    int moved = recomputed_beyond(lowering, &(struct table){.arena = lowering->arena}, node, edge);
    if (moved) return moved;
  }
  node = build_array(graph, node);
  if (!flat && node_at(graph, node)->op != OP_HOLD)
    node = graph_intern(graph, (struct node){.op = OP_HOLD, .args = {node}, .single = single});
  return graph_intern(graph, (struct node){.op = OP_GATHER, .args = {node}, .edge = edge, .single = single});
}

/* Where an expression is wanted: in the cell's mirror image, or at the wall's midpoint as on_wall describes. */
enum destination { IN_THE_IMAGE, ON_THE_WALL, SLOPING_TO_THE_WALL };

struct mirror {
  const struct call *call;
  int edge;
  enum destination destination;
  struct table images;
};

/* A point on the line from the cell's centre to its image's. */
static int toward_image(struct lowering *lowering, int edge, int axis, double share) {
  struct graph *graph = lowering->graph;
  if (is_sphere(graph->domain.mesh))
    return mesh_table(lowering, EDGE_X + axis, edge + (share < 1 ? AT_FOOT : AT_IMAGE));
  int length = build_times(graph, share, mesh_table(lowering, EDGE_DISTANCE, edge));
  int normal = mesh_table(lowering, EDGE_NORMAL_X + axis, edge);
  int way = build_convert(graph, build_multiply(graph, length, normal), false);
  return build_add(graph, mesh_table(lowering, CELL_X + axis, 0), way);
}

/* The test is made as precise as the values, or it would round them. */
static int choose(struct graph *graph, int test, int chosen, int otherwise) {
  bool single = node_at(graph, chosen)->single || node_at(graph, otherwise)->single;
  bool uniform = node_is_uniform(graph, chosen) && node_is_uniform(graph, otherwise);
  return build_op(graph, OP_SELECT, uniform ? test : build_convert(graph, test, single), chosen, otherwise);
}

int by_wall(struct lowering *lowering, int edge, int wall, int inner) {
  return choose(lowering->graph, mesh_table(lowering, EDGE_WALL, edge), wall, inner);
}

/* Boundary data are taken at the wall's midpoint, or else opposite the cell's centre. */
static struct side_rule rule_at(const struct mirror *mirror, struct mark mark, int side, bool at_midpoint) {
  struct lowering *lowering = mirror->call->lowering;
  struct edge_scope edge = {.index = mirror->edge};
  for (int axis = 0; axis < 2; axis++)
    edge.position[axis] =
        at_midpoint ? mesh_table(lowering, EDGE_X + axis, edge.index) : toward_image(lowering, edge.index, axis, 0.5);
  mark.scope.edge = &edge;
  return side_rule(lowering, &mark, side);
}

static int mean_of(struct graph *graph, int a, int b) {
  return a == b ? a : build_times(graph, 0.5, build_add(graph, a, b));
}

/* Between a cell and its ghost lies the foot of the perpendicular on the wall, two drifts from the midpoint. */
static int field_on_side(const struct mirror *mirror, int id, struct mark mark, int side) {
  struct graph *graph = mirror->call->graph;
  if (mirror->destination == IN_THE_IMAGE) return rule_at(mirror, mark, side, false).ghost;
  int own = node_at(graph, id)->args[0];
  struct side_rule rule = rule_at(mirror, mark, side, true);
  if (mirror->destination == ON_THE_WALL || rule.gives_value) return mean_of(graph, own, rule.ghost);
  int foot = mean_of(graph, own, rule_at(mirror, mark, side, false).ghost);
  return build_accumulate(graph, foot, 2, add_drift(mirror->call, 0, id, mirror->edge));
}

static int field_image(const struct mirror *mirror, int id) {
  struct lowering *lowering = mirror->call->lowering;
  const struct mesh *mesh = lowering->graph->domain.mesh;
  struct mark mark = lowering->marks.at[node_at(lowering->graph, id)->mark - 1];
  int image = 0;
  for (int side = 0; side < mesh->sides.count; side++) {
    if (!mesh->sides.at[side].has_walls) continue;
    int own = field_on_side(mirror, id, mark, side);
    int is_here = build_with_number(lowering->graph, OP_EQUAL, mesh_table(lowering, EDGE_WALL, mirror->edge), side + 1);
    image = image && image != own ? choose(lowering->graph, is_here, own, image) : own;
  }
  return image;
}

int by_given_value(const struct call *call, int f, int edge, int given, int other) {
  struct lowering *lowering = call->lowering;
  const struct mesh *mesh = call->graph->domain.mesh;
  struct mirror mirror = {.call = call, edge};
  int_list leaves = ingredients_of(lowering->arena, call->graph, f, EDGE_AXIS, false);
  for (int side = 0; side < mesh->sides.count; side++) {
    bool gives_value = false;
    for (int i = 0; i < leaves.count && mesh->sides.at[side].has_walls; i++) {
      struct node leaf = *node_at(call->graph, leaves.at[i]);
      gives_value |= is_mark(&leaf) && rule_at(&mirror, lowering->marks.at[leaf.mark - 1], side, true).gives_value;
    }
    if (gives_value)
      other =
          choose(call->graph, build_with_number(call->graph, OP_EQUAL, mesh_table(lowering, EDGE_WALL, edge), side + 1),
                 given, other);
  }
  return other;
}

static int image_of(struct mirror *mirror, int id);

static int new_image(struct mirror *mirror, int id) {
  struct lowering *lowering = mirror->call->lowering;
  struct node node = *node_at(lowering->graph, id);
  if (is_mark(&node)) return build_convert(lowering->graph, field_image(mirror, id), node.single);
  if (is_position(&node))
    return mirror->destination == IN_THE_IMAGE ? toward_image(lowering, mirror->edge, node.column, 1)
                                               : mesh_table(lowering, EDGE_X + node.column, mirror->edge);
  if (node.op == OP_GATHER || (node.op == OP_GEOMETRY && node.column >= EDGE_WALL))
    expression_fail(mirror->call->at,
                    "%s needs its argument beyond the walls, but that is made from a cell's edges; make it a task with "
                    "a `boundary`",
                    mirror->call->at->name);
  for (int i = 0; i < 3; i++) node.args[i] = image_of(mirror, node.args[i]);
  return with_arguments(lowering->graph, node);
}

static int image_of(struct mirror *mirror, int id) {
  if (node_is_uniform(mirror->call->graph, id)) return id;
  int image = table_get(&mirror->images, &id, sizeof id);
  if (image < 0) graph_replace(&mirror->images, id, image = new_image(mirror, id));
  return image;
}

static int move_to(enum destination destination, const struct call *call, int node, int edge) {
  return image_of(&(struct mirror){call, edge, destination, {.arena = call->lowering->arena}}, node);
}

int across(const struct call *call, int node, int edge) {
  if (node_is_uniform(call->graph, node) || !call->graph->domain.mesh->has_walls)
    return gather(call->lowering, node, edge);
  int image = move_to(IN_THE_IMAGE, call, node, edge), beyond = gather(call->lowering, node, edge);
  /* At a wall a cell gathers itself, which is all that an insulated one needs. */
  return without_ghosts(call->graph, node) == image ? beyond : by_wall(call->lowering, edge, image, beyond);
}

int on_wall(const struct call *call, int node, int edge, bool sloping) {
  return move_to(sloping ? SLOPING_TO_THE_WALL : ON_THE_WALL, call, node, edge);
}

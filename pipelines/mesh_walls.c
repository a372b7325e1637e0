/* Reading across edges. At a wall, an expression is the same expression of its fields' ghosts. */
#include "pipelines/mesh.h"

void expect_mesh_sides(struct lowering *lowering, const struct setting *boundary) {
  const struct mesh *mesh = lowering->graph->mesh;
  struct text sides = text_new(lowering->arena);
  for (int group = 0; group < mesh->groups.count; group++)
    if (mesh->is_wall[group]) text_print(&sides, "%s ", mesh->groups.at[group]);
  text_print(&sides, "z z_lower z_upper");
  setting_expect_group(boundary, sides.chars);
}

/* Nothing reads beyond the mark itself, so program_finish drops it. */
struct value add_mesh_walls(const struct scope *scope, struct wall_scope wall) {
  struct lowering *lowering = scope->lowering;
  struct value marked = wall.inner;
  for (int c = 0; c < marked.count; c++) {
    int node = marked.parts[c].node;
    APPEND(lowering->arena, lowering->marks, (struct mark){*scope, wall, c});
    marked.parts[c].node =
        graph_intern(lowering->graph, (struct node){.op = OP_WALL,
                                                    .args = {node},
                                                    .axis = EDGE_AXIS,
                                                    .scale = lowering->marks.count,
                                                    .slot = -1,
                                                    .single = node_at(lowering->graph, node)->single});
  }
  return marked;
}

/* With levels, the ghosts above and below are gathered too, so they are held in an array. */
int gather(struct lowering *lowering, int node, int edge) {
  struct graph *graph = lowering->graph;
  bool flat = graph->domain.dimensions == 1, single = graph->domain.single;
  if (flat) node = without_ghosts(graph, node);
  if (node_is_uniform(graph, node)) return node;
  node = build_array(graph, node);
  if (!flat && node_at(graph, node)->op != OP_HOLD)
    node = graph_intern(graph, (struct node){.op = OP_HOLD, .args = {node}, .single = single});
  return graph_intern(graph, (struct node){.op = OP_GATHER, .args = {node}, .slot = edge, .single = single});
}

struct mirror {
  const struct call *call;
  struct edge_scope edge;
  struct table images;
};

/* A point on the line from the cell's centre to its image's. */
static int toward_image(struct lowering *lowering, int edge, int axis, double share) {
  struct graph *graph = lowering->graph;
  int length = build_times(graph, share, mesh_table(lowering, EDGE_DISTANCE, edge));
  int normal = mesh_table(lowering, EDGE_NORMAL_X + axis, edge);
  int way = build_convert(graph, build_multiply(graph, length, normal), false);
  return build_add(graph, mesh_table(lowering, CELL_X + axis, 0), way);
}

static struct setting *rule_for(const struct mark *mark, const char *group) {
  struct setting *boundary = setting_find(mark->wall.like->setting, "boundary");
  struct setting *rule = boundary && boundary->kind == SETTING_GROUP ? setting_find(boundary, group) : boundary;
  if (!rule)
    setting_fail(boundary ? boundary : mark->wall.owner->setting,
                 "'%s' is read beyond the side %s, which has no boundary rule; give it one, such as \"neumann(0)\"",
                 mark->wall.owner->name, group);
  return rule;
}

static int ghost_of(struct mirror *mirror, struct mark mark) {
  struct lowering *lowering = mirror->call->lowering;
  const struct mesh *mesh = lowering->graph->mesh;
  int ghost = 0;
  mark.scope.edge = &mirror->edge;
  for (int group = 0; group < mesh->groups.count; group++) {
    if (!mesh->is_wall[group]) continue;
    int own = edge_ghost(&mark.scope, mark.wall, mark.component, rule_for(&mark, mesh->groups.at[group]));
    int is_here =
        build_with_number(lowering->graph, OP_EQUAL, mesh_table(lowering, EDGE_WALL, mirror->edge.index), group + 1);
    ghost = ghost && ghost != own ? build_op(lowering->graph, OP_SELECT, is_here, own, ghost) : own;
  }
  return ghost;
}

static int image_of(struct mirror *mirror, int id);

static int new_image(struct mirror *mirror, int id) {
  struct lowering *lowering = mirror->call->lowering;
  struct node node = *node_at(lowering->graph, id);
  enum mesh_quantity quantity = mesh_quantity_of(lowering, id);
  if (node.op == OP_WALL && node.scale)
    return build_convert(lowering->graph, ghost_of(mirror, lowering->marks.at[node.scale - 1]), node.single);
  if (quantity <= CELL_Y) return toward_image(lowering, mirror->edge.index, quantity == CELL_Y, 1);
  if (node.op == OP_GATHER || (quantity >= EDGE_WALL && quantity < MESH_QUANTITIES))
    expression_fail(mirror->call->at,
                    "%s needs its argument beyond the walls, but that is made from a cell's edges; make it a task with "
                    "a `boundary`",
                    mirror->call->at->name);
  for (int i = 0; i < 3; i++) node.args[i] = image_of(mirror, node.args[i]);
  node.is_state = false;
  node.name = NULL;
  return graph_intern(lowering->graph, node);
}

static int image_of(struct mirror *mirror, int id) {
  if (node_is_uniform(mirror->call->graph, id)) return id;
  int image = table_get(&mirror->images, &id, sizeof id);
  if (image < 0) graph_replace(&mirror->images, id, image = new_image(mirror, id));
  return image;
}

int across(const struct call *call, int node, int edge, bool at_midpoint) {
  struct lowering *lowering = call->lowering;
  if (node_is_uniform(call->graph, node)) return node;
  struct mirror mirror = {call, {.index = edge}, {.arena = lowering->arena}};
  for (int axis = 0; axis < 2; axis++)
    mirror.edge.position[axis] =
        at_midpoint ? mesh_table(lowering, EDGE_X + axis, edge) : toward_image(lowering, edge, axis, 0.5);
  int image = image_of(&mirror, node), beyond = gather(lowering, node, edge);
  /* At a wall a cell gathers itself, which is all that an insulated one needs. */
  if (without_ghosts(call->graph, node) == image) return beyond;
  return build_op(call->graph, OP_SELECT, mesh_table(lowering, EDGE_WALL, edge), image, beyond);
}

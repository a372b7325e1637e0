/* The mesh's settings, its tables and its built-in names. */
#include "pipelines/lower/mesh.h"

#include <math.h>
#include <string.h>

static void read_levels(struct lowering *lowering, struct setting *group) {
  struct setting *levels = setting_find(group, "levels"), *lower = setting_find(group, "lower"),
                 *upper = setting_find(group, "upper");
  struct graph *graph = lowering->graph;
  if (!levels && (lower || upper)) setting_fail(lower ? lower : upper, "this is a height, so the mesh needs `levels`");
  if (!levels) return;
  int64_t count = read_whole(lowering, levels, 1, 1 << 20);
  double bottom = lower ? read_number(lowering, lower) : 0,
         top = upper ? read_number(lowering, upper) : bottom + (double)count;
  double spacing = (top - bottom) / (double)count;
  if (!(spacing > 0) || isinf(spacing)) setting_fail(group, "`upper` must lie above `lower`");
  graph->domain.dimensions = AXES;
  graph->domain.points *= lowering->points[2] = graph->domain.cells[2] = count;
  lowering->lower[2] = build_parameter(graph, lowering->pipeline->lower[2] = bottom);
  lowering->upper[2] = build_parameter(graph, top);
  lowering->spacing[2] = build_parameter(graph, lowering->pipeline->spacing[2] = spacing);
}

static bool read_flag(const struct setting *group, const char *name, bool otherwise) {
  const struct setting *flag = setting_find(group, name);
  if (flag && flag->kind != SETTING_BOOLEAN) setting_fail(flag, "expected true or false");
  return flag ? flag->truth : otherwise;
}

void mesh_read(struct lowering *lowering) {
  struct setting *group = setting_find(lowering->root, "mesh");
  if (!group || lowering->points_known) return;
  if (setting_find(lowering->root, "grid")) setting_fail(group, "a pipeline has a grid or a mesh, not both");
  if (lowering->staggered) setting_fail(group, "on a mesh all values lie in cells, so nothing may have a `location`");
  setting_expect_group(group, "file levels lower upper storage periodic slits radius");
  enter_definition(lowering, group, 0);
  struct named_file file = read_input_path(lowering, setting_require(group, "file"));
  enum storage storage = read_storage(group);
  bool periodic = read_flag(group, "periodic", true), slits = read_flag(group, "slits", false);
  struct setting *radius = setting_find(group, "radius");
  struct mesh *mesh = lowering->mesh = lowering->hosting->read_mesh(lowering->arena, file.place, file.path, radius);
  if (radius) {
    mesh_wrap(lowering->arena, mesh, read_positive(lowering, radius));
    note_choice(lowering, mesh->radius);
  }
  if (!periodic) mesh->copies.count = 0;
  else if (setting_find(group, "periodic") && !mesh->copies.count)
    setting_fail(setting_find(group, "periodic"), "the file pairs no curves; in Gmsh, Periodic Curve does that");
  mesh_prepare(lowering->arena, mesh, slits);
  mesh_order(lowering->arena, mesh, storage);
  lowering->graph->domain.mesh = mesh;
  struct grid *domain = &lowering->graph->domain;
  domain->dimensions = 1;
  domain->points = domain->cells[0] = mesh->cells.count;
  read_levels(lowering, group);
  leave_definition(lowering);
  lowering->points_known = true;
}

int mesh_table(struct lowering *lowering, enum mesh_quantity quantity, int edge) {
  struct graph *graph = lowering->graph;
  int column = mesh_column(quantity, edge);
  bool single = graph->domain.single && !mesh_column_is_position(column);
  if (!(edge & OPEN_EDGE)) int_list_add(graph->arena, &graph->columns, column);
  return graph_intern(graph, (struct node){.op = OP_GEOMETRY, .column = column, .single = single});
}

void note_open_edge(struct lowering *lowering, int node, const struct expression *at) {
  if (!node_is_uniform(lowering->graph, node))
    APPEND(lowering->arena, lowering->open_edges, (struct open_edge){node, at});
}

static bool is_open(const struct node *node) {
  if (node->op == OP_GEOMETRY) return node->column / MESH_QUANTITIES & OPEN_EDGE;
  return node->op == OP_GATHER && node->edge == OPEN_EDGE;
}

void expect_bound_edges(const struct lowering *lowering, const struct box *demand) {
  const struct expression *at = NULL;
  for (int id = 1; id < lowering->graph->nodes.count && lowering->open_edges.count; id++)
    if (is_open(node_at(lowering->graph, id)) && !box_is_empty(&demand[id])) at = lowering->open_edges.at->at;
  if (!at) return;
  for (int i = lowering->open_edges.count - 1; i >= 0; i--)
    if (!box_is_empty(&demand[lowering->open_edges.at[i].node])) at = lowering->open_edges.at[i].at;
  expression_fail(at, "%s belongs inside over_edges(...), as does all that uses it, since it describes an edge",
                  at->name);
}

static const struct {
  const char *name;
  enum mesh_quantity quantity;
} names[] = {{"x", CELL_X},
             {"y", CELL_Y},
             {"area", CELL_AREA},
             {"edge_length", EDGE_LENGTH},
             {"edge_distance", EDGE_DISTANCE},
             {"edge_x", EDGE_X},
             {"edge_y", EDGE_Y},
             {"normal_x", EDGE_NORMAL_X},
             {"normal_y", EDGE_NORMAL_Y},
             {"on_boundary", EDGE_WALL}};

static int named_table(const struct scope *scope, const struct expression *name, enum mesh_quantity quantity) {
  struct lowering *lowering = scope->lowering;
  if (!scope->state) expression_fail(name, "a constant belongs here, and '%s' is not one", name->name);
  if (quantity <= CELL_Y && scope->edge && scope->edge->position[0]) return scope->edge->position[quantity == CELL_Y];
  if (quantity < EDGE_WALL) return mesh_table(lowering, quantity, 0);
  int table = mesh_table(lowering, quantity, scope->edge ? scope->edge->index : OPEN_EDGE);
  if (!scope->edge) note_open_edge(lowering, table, name);
  return quantity == EDGE_WALL ? build_with_number(lowering->graph, OP_UNEQUAL, table, 0) : table;
}

int mesh_name(const struct scope *scope, const struct expression *name) {
  static const char *const of_grids[] = {"i", "j", "dx", "dy", "nx", "ny", "width_x", "width_y"};
  if (!setting_find(scope->lowering->root, "mesh")) return 0;
  for (int i = 0; i < COUNT_OF(of_grids); i++)
    if (!strcmp(name->name, of_grids[i])) expression_fail(name, "a mesh has no '%s'; it has x, y and area", name->name);
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(name->name, names[i].name)) return named_table(scope, name, names[i].quantity);
  return 0;
}

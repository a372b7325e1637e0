/* One side of a field or task, with its rule and that rule's data. */
#ifndef PIPELINES_LOWER_SIDE_H
#define PIPELINES_LOWER_SIDE_H

#include "pipelines/lower/boundary.h"

/* Of one component. */
struct side {
  struct scope scope;
  struct wall_scope wall;
  struct graph *graph;
  struct scalar scalar;
  int component;
  bool on_vertices;
  int64_t edge;
  enum rule_kind kind;
  const struct expression *rule;
};

/* A pole takes only a rule that names its side. */
struct setting *side_rule_setting(const struct symbol *symbol, int axis, int side, bool is_pole);
struct value side_whole_datum(struct side *side, int index);
int side_own_part(const struct side *side, struct value value);
/* The last argument of a rule, which is its data, or else one of robin's coefficients, if that is real. */
int side_datum(struct side *side, int index);
static inline bool is_zero(const struct graph *graph, int id, enum variation at_most) {
  return node_at(graph, id)->variation <= at_most && node_at(graph, id)->value == 0;
}
bool coefficient_is_zero(struct side *side, int index);
/* On a mesh, a cell is its own edge and mirror. */
bool side_is_beside_edge(const struct side *side);
bool side_is_normal(const struct side *side);
void side_read_rule(struct side *side, struct setting *setting);
/* What each of a chosen rule's two branches gives, where and while it is chosen. */
int side_by_branch(struct side *side, int (*formula)(struct side *));
bool side_is_smooth(const struct side *side);
struct side new_side(const struct scope *scope, struct wall_scope wall, int component);
struct side describe_side(const struct scope *scope, struct wall_scope wall, int component);
bool side_uses_mirror(const struct side *side);

/* ghosts.c */
int dirichlet_value(struct side *side);
int ghost_beyond_side(struct side *side);
/* A vertex on the wall. One that no rule sets keeps its own value. */
int vertex_value(struct side *side);

#endif

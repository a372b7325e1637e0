/* What operators that treat walls themselves need to know of the boundary rules. */
#ifndef PIPELINES_BOUNDARY_H
#define PIPELINES_BOUNDARY_H

#include "pipelines/lower.h"

enum rule_kind {
  RULE_NONE,
  RULE_DIRICHLET,
  RULE_NEUMANN,
  RULE_ROBIN,
  RULE_CLAMP,
  RULE_CONSTANT,
  RULE_REFLECT,
  RULE_KINDS
};

/* `reflect`, and a `robin` with no derivative, appear as what they amount to. */
struct wall_rule {
  enum rule_kind kind;
  int value; /* on a Dirichlet wall beside cells */
};

/* The rule behind one side of a field's or task's OP_WALL node, and none for any other node. */
struct wall_rule rule_of_wall(const struct lowering *lowering, int node, int side);

/* Makes an OP_WALL or OP_PIN node, with its arguments in one precision. */
int choose_by_index(struct graph *graph, struct node node);

#endif

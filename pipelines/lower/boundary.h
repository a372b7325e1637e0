/* Boundary rules: the ghosts that they add, and what operators that treat walls themselves need to know of them. */
#ifndef PIPELINES_LOWER_BOUNDARY_H
#define PIPELINES_LOWER_BOUNDARY_H

#include "pipelines/lower/lower.h"

/* Adds one layer to a field or task, by the rules of `like`, which may be the owner itself. */
struct value add_layer(const struct scope *scope, const struct symbol *owner, const struct symbol *like,
                       struct value inner, int layer);
/* A field or task as boundary data see it: its edge values. */
struct value value_at_wall(const struct scope *scope, struct symbol *symbol);
/* `node` with zeros where `pinned` has Dirichlet vertices. */
int zero_at_pins(struct graph *graph, int pinned, int node);

enum rule_kind {
  RULE_NONE,
  RULE_DIRICHLET,
  RULE_NEUMANN,
  RULE_ROBIN,
  RULE_CLAMP,
  RULE_CONSTANT,
  RULE_REFLECT,
  RULE_EXTRAPOLATE,
  RULE_CHOSEN, /* from here on they have no name. This is one of two rules, by a condition that varies */
  RULE_POLE,   /* the origin, the axis or a pole */
  RULE_KINDS
};

/* A `robin` with no derivative appears as what it amounts to. So does `reflect`, but for a vector at a bent wall. */
struct wall_rule {
  enum rule_kind kind;
  int value;      /* on a Dirichlet wall beside cells */
  bool is_smooth; /* its ghosts continue the values at the grid's order */
};

/* The rule behind one side of a field's or task's OP_WALL node, and none for any other node. */
struct wall_rule rule_of_wall(const struct lowering *lowering, int node, int side);

/* Makes an OP_WALL or OP_PIN node, with its arguments in one precision. */
int choose_by_index(struct graph *graph, struct node node);
/* A node with other `values`, where those are given, at the indices 0 and `last` along an axis. */
int pin_ends(struct graph *graph, int node, int axis, const int values[2], int64_t last);

#endif

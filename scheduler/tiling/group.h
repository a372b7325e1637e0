/* A fused group: consecutive passes that one kernel runs. */
#ifndef SCHEDULER_TILING_GROUP_H
#define SCHEDULER_TILING_GROUP_H

#include "scheduler/machines/machine.h"
#include "scheduler/passes/stages.h"
#include "scheduler/tiling/partition.h"
#include "scheduler/tiling/shape.h"

struct estimate {
  const char *refusal; /* why the group cannot run so, or NULL */
  double seconds;
  double bytes, flops; /* for one run of the group, redundant work included */
  double doubt;        /* the share by which it must promise more than others, since it is foreseen less well */
  double redundancy;   /* points computed over points kept */
  /* Of a GPU's thread: the registers that it needs so as not to spill, that it may have, and that it takes. */
  double needed_registers, register_budget, registers;
  double spilled_bytes;
  int64_t local_bytes;
  const char *limit; /* what takes the longest */
};

static inline struct estimate refusal(const char *why) { return (struct estimate){.refusal = why}; }

/* What the compiler gave each thread of a GPU kernel. Until that is known, it has no registers. */
struct usage {
  int registers, spilled_bytes;
};

/* An input, or a product of one of the group's passes. */
struct group_value {
  int node;
  int pass;              /* within the group; -1 for an input */
  int array;             /* which of the kernel's arrays, inputs first; or -1 */
  int tally;             /* which of its reductions, or -1 */
  int last_use;          /* the last pass that reads it, or else the one that makes it */
  bool read;             /* by the group's own passes */
  bool is_packed_output; /* which has no `array` */
  struct box box;        /* of a product */
  struct box need;       /* offsets beyond a tile at which it is needed */
};

/* A packed array that a group reads or writes, or one of another grid. Strategies and their estimates know nothing of
 * these. */
struct packed_array {
  int node;
  struct box need; /* of an input */
};

/* A tap, with its value found. */
struct group_tap {
  int pass, value;
  struct box reach;
  bool plain;
  product_set users;
};

struct group {
  const struct stages *stages;
  const struct graph *graph;
  const struct grid *grid; /* of all its passes */
  const struct placement *placement;
  const struct placement *other; /* of the grid that it restricts or prolongs from, or NULL */
  const struct machine *machine;
  const struct pass *passes;
  int first, count;
  LIST(struct group_value) values; /* the inputs, then each pass's products in order */
  struct table by_node;            /* their positions */
  LIST(struct group_tap) taps;     /* by pass */
  int *first_product;              /* by pass: an index into `values` */
  struct box *need;                /* by pass */
  int inputs, arrays, tallies;
  LIST(struct packed_array) packed; /* the outputs, then the inputs */
  int packed_outputs;
  int_list uniforms;
  struct box whole;    /* of all that it stores or reduces */
  struct box box;      /* as large as that, or as the largest part of it if the grid is cut */
  struct box reach;    /* of all that it needs */
  struct box interior; /* of all its passes */
  double cost;
  double division_cost, function_cost; /* the parts of that for divisions and roots, and for other costly functions */
  double widened_cost; /* and for what is in double precision on a grid in single, such as coordinates */
  const struct strategy *strategy;
  struct shape shape;
  struct usage compiled;
  double shortfall; /* the share by which the compiler has shown guesses of its registers to be too low */
  struct estimate estimate;
};

/* Such as exp and sin. */
static inline bool is_function(enum op op) { return op_facts(op)->cost > op_facts(OP_SQRT)->cost; }

/* Why the passes cannot be one group, or NULL. */
const char *group_obstacle(const struct stages *stages, int first, int count);
/* `placements` are by grid. */
struct group group_new(struct arena *arena, const struct machine *machine, const struct placement *placements,
                       const struct stages *stages, int first, int count);
static inline const struct placement *group_placement_of(const struct group *group, int node) {
  return group->placement + (node_at(group->graph, node)->grid - group->passes->grid);
}
/* These give -1 for a node that is not among them. */
int group_find_value(const struct group *group, int node);
int group_find_packed(const struct group *group, int node);

/* Assigns storage to values, which must come in the order in which they are made. `free_from` has the time from which
 * each place is free. Returns the first place that is free at `now`, and reserves it until `until`. */
int claim_place(struct arena *arena, int_list *free_from, int now, int until);

/* Whether it is a whole program whose outputs can replace its inputs, again and again. */
bool group_can_repeat(const struct group *group);

/* The input that an output replaces in the state, or -1. */
int group_replaced_input(const struct group *group, int output);

/* The input whose array an output can be written over, or -1. */
int group_spent_input(const struct group *group, int output);

static inline int group_element_size(const struct group *group) { return grid_element_size(group->grid); }
/* The registers that hold one of its numbers. */
static inline double group_words(const struct group *group) { return group_element_size(group) / 4.0; }

/* The axis along which blocks are cut for a GPU, and tiles march. */
static inline int slowest_axis(const struct grid *grid) {
  return grid->dimensions >= AXES ? AXES - 1 : grid->dimensions == 2;
}

static inline bool is_held(const struct group *group, int value) {
  return !group->shape.direct || value >= group->inputs;
}
static inline int held_inputs(const struct group *group) { return group->shape.direct ? 0 : group->inputs; }

/* The axis along which blocks are cut for the CPU: not the one that tiles march along, if another will do. */
int cpu_cut_axis(const struct placement *placement);

#endif

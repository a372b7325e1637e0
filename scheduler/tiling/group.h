/* A fused group: consecutive passes that one kernel runs, and the strategies that can run them. */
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
  double redundancy;   /* points computed over points kept */
  int registers;
  int64_t local_bytes;
  const char *limit; /* what takes the longest */
};

/* An input, or a product of one of the group's passes. */
struct group_value {
  int node;
  int pass;        /* within the group; -1 for an input */
  int array;       /* which of the kernel's arrays, inputs first; or -1 */
  int tally;       /* which of its reductions, or -1 */
  int last_use;    /* the last pass that reads it, or else the one that makes it */
  bool read;       /* by the group's own passes */
  struct box box;  /* of a product */
  struct box need; /* offsets beyond a tile at which it is needed */
};

/* A tap, with its value found. */
struct group_tap {
  int pass, value;
  struct box reach;
  bool plain;
};

struct group {
  const struct stages *stages;
  const struct graph *graph;
  const struct machine *machine;
  const struct pass *passes;
  int first, count;
  LIST(struct group_value) values; /* the inputs, then each pass's products in order */
  struct table by_node;            /* their positions */
  LIST(struct group_tap) taps;     /* by pass */
  int *first_product;              /* by pass: an index into `values` */
  struct box *need;                /* by pass */
  int inputs, arrays, tallies;
  int_list uniforms;
  struct box whole;    /* of all that it stores or reduces */
  struct box box;      /* as large as that, or as the largest part of it if the domain is cut */
  struct box reach;    /* of all that it needs */
  struct box interior; /* of all its passes */
  double cost;
  const struct strategy *strategy;
  struct shape shape;
  struct estimate estimate;
};

enum schedule { SCHEDULE_AUTO, SCHEDULE_UNFUSED, SCHEDULE_TILE, SCHEDULE_MULTI };

/* How a GPU tile's threads see each other's values. */
enum exchange { EXCHANGE_NONE, EXCHANGE_ARRAYS, EXCHANGE_SHUFFLE, EXCHANGE_PLANES, EXCHANGE_LINE, EXCHANGE_REGION };

/* When a kernel looks its neighbours up in a table. With ACCESS_NONE it counts them off along the axes. */
enum access { ACCESS_NONE, ACCESS_NAIVE, ACCESS_VARIABLES, ACCESS_SHARED, ACCESS_LOOP, ACCESS_SLICES };

enum hardware { ON_CPU, ON_GPU, ON_BOTH };

struct strategy {
  const char *name, *description;
  enum hardware hardware;
  enum schedule schedule;
  enum exchange exchange;
  enum access access;
  const struct knob *knobs; /* ends with a NULL name */
  const char *ignores;      /* other keys that its groups may have in plan files, between spaces; or NULL */
  /* These two see a group whose `strategy` is set. `estimate` also judges shapes that a person has edited. */
  void (*variants)(struct arena *arena, const struct group *group, shape_list *shapes);
  struct estimate (*estimate)(struct arena *arena, const struct group *group);
};

extern const struct strategy cpu_sweep_strategy, row_streaming_strategy, shared_tile_strategy, gpu_sweep_strategy,
    register_streaming_strategy, plane_streaming_strategy, line_streaming_strategy, team_planes_strategy,
    team_line_strategy, hexagons_strategy, sliding_window_strategy, regions_strategy;

bool strategy_applies(const struct strategy *strategy, const struct machine *machine, const struct graph *graph);

/* Why the passes cannot be one group, or NULL. */
const char *group_obstacle(const struct stages *stages, int first, int count);
struct group group_new(struct arena *arena, const struct machine *machine, const struct stages *stages, int first,
                       int count);
int group_find_value(const struct group *group, int node);

/* Assigns storage to values in the order of their birth. Returns the first place that is free at `now`, and keeps it
 * until `until`. */
int claim_place(struct arena *arena, int_list *free_from, int now, int until);

/* Whether it is a whole program whose outputs can replace its inputs, again and again. */
bool group_can_repeat(const struct group *group);

/* The input that an output replaces in the state, or -1. */
int group_replaced_input(const struct group *group, int output);

static inline int group_element_size(const struct group *group) { return domain_element_size(&group->graph->domain); }

/* The axis along which blocks are cut for a GPU, and tiles march. */
static inline int slowest_axis(const struct domain *domain) {
  return domain->dimensions >= AXES ? AXES - 1 : domain->dimensions == 2;
}

static inline bool is_held(const struct group *group, int value) {
  return !group->shape.direct || value >= group->inputs;
}
static inline int held_inputs(const struct group *group) { return group->shape.direct ? 0 : group->inputs; }

static inline bool is_table_sweep(const struct group *group) {
  return group->strategy->access && group->strategy != &regions_strategy;
}

/* The levels that a sweep through tables takes one column through. */
static inline int64_t table_levels(const struct group *group) {
  int64_t levels = box_size(&group->box, 2);
  return group->strategy->access == ACCESS_LOOP ? levels : LESSER(GREATER(group->shape.length, 1), levels);
}

/* The axis along which blocks are cut for the CPU: not the one that tiles march along, if another will do. */
int cpu_cut_axis(const struct domain *domain);

static inline struct estimate refusal(const char *why) { return (struct estimate){.refusal = why}; }

/* model.c. The strategy's estimate, with the halos that the group must receive. */
struct estimate estimate_with_halos(struct arena *arena, const struct group *group);
bool fits_in_cache(const struct group *group);
/* The time to move the group's `bytes`, from the last cache if its arrays fit there. */
double memory_seconds(const struct group *group, double bytes);
double arithmetic_seconds(const struct group *group, double flops);

/* Resources that work side by side, though never perfectly. Sets the estimate's seconds and limit. */
struct demand {
  const char *name;
  double seconds;
};
void overlap_demands(struct estimate *estimate, const struct demand *demands, int count, double sharpness);

/* flow.c. A tile marches along `axis`, `unit` points a turn, and each pass trails by its lag. */
struct value_flow {
  int lag;
  int depth;                          /* the greatest age, in turns, at which it is read */
  int youngest_shared, oldest_shared; /* the same for reads by other threads; 0 if there are none */
};
struct flow {
  int axis;
  int64_t unit;
  int *lag;                  /* by pass */
  struct value_flow *values; /* by value */
  int before, after;         /* turns of filling, and of draining */
};
/* With `barrier`, a value reaches other threads only in the turn after it is made. An axis of -1 is no marching. */
struct flow flow_new(struct arena *arena, const struct group *group, int axis, int64_t unit, bool barrier);

#endif

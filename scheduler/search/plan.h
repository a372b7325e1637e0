/* A plan: how a program is cut into fused groups, and how each is tiled. */
#ifndef SCHEDULER_SEARCH_PLAN_H
#define SCHEDULER_SEARCH_PLAN_H

#include "scheduler/strategies/table.h"
#include "support/json.h"

struct plan {
  const struct stages *stages;
  bool reuses; /* its program takes the first stage from the step before */
  LIST(struct group) groups;
  double seconds; /* predicted, for one step */
  int rank;       /* 0 if each group has its best variant */
};
typedef LIST(struct plan) plan_list;

struct request {
  const struct program *program;
  const struct program *reusing; /* an equivalent program, or NULL */
  const struct machine *machine;
  enum schedule schedule;
  int fuse_stages, fuse_steps;     /* 0 leaves the choice open */
  const char *single_step_because; /* why steps cannot be fused or resident, or NULL */
  int64_t stretch;                 /* the most steps between two outputs */

  int variants;                       /* how many plans to list for each way of cutting */
  const struct placement *placements; /* by grid; they must last as long as the plans */
  const struct strategy *strategy;    /* the only one to use, or NULL */
};

/* The candidates, fastest first. A request that nothing meets fails with the reason. */
plan_list plan_search(struct arena *arena, const struct request *request);

/* For a system's elimination, a plan whose one kernel eliminates. False if there is none. */
bool plan_elimination(struct arena *arena, const struct request *request, struct plan *plan);

/* neighbours.c. The plans that one move of a knob leads to, and other tilings of the same groups. */
void plan_add_neighbours(struct arena *arena, const struct request *request, const struct plan *plan, plan_list *plans);

/* revision.c. A copy whose groups may be replaced; its predicted time follows them. */
struct plan plan_copy(struct arena *arena, const struct plan *plan);
void plan_replace_group(struct plan *plan, int g, const struct group *group);
/* The plan, estimated with the registers and spills of its kernels; `usages` are by group. */
struct plan plan_as_compiled(struct arena *arena, const struct plan *plan, const struct usage *usages);
/* Tiles anew those groups of a compiled plan that spill, for what they turned out to need. False if none would gain. */
bool plan_revise(struct arena *arena, const struct request *request, const struct plan *compiled, struct plan *revised);

/* choices.c. A plan from its choices, as `plan --json` writes them. */
struct knob_choice {
  const char *name;
  int numbers[AXES];
};
struct group_choice {
  int stages;
  const char *strategy;
  LIST(struct knob_choice) knobs;
};
struct plan_choices {
  int steps, sharing, splits;
  bool reuses;
  LIST(struct group_choice) groups;
};
/* Returns why the plan cannot run, or NULL. */
const char *plan_from_choices(struct arena *arena, const struct request *request, const struct plan_choices *choices,
                              struct plan *plan);

enum { PLAN_VERSION = 1, MOST_FUSED_STEPS = 64, MOST_SPLITS = 16 };

extern const char *const sharing_names[SHARINGS];

/* variants.c. Sets the estimate of a group that has a strategy and a shape. Returns why it cannot run, or NULL. */
const char *judge_group(struct arena *scratch, const struct request *request, struct group *group);

/* The best few ways to run some passes as one group. With none, `why` says what stood in the way. */
typedef LIST(struct group) group_list;
group_list best_groups(struct arena *arena, const struct request *request, const struct stages *stages, int first,
                       int passes, const char **why);
/* The same for a group that is made already. */
group_list best_variants(struct arena *arena, const struct request *request, const struct group *untiled,
                         const char **why);
bool is_same_tiling(const struct group *a, const struct group *b);

/* invariants.c. These fail only if stpipe itself is wrong. */
void plan_check(struct arena *arena, const struct plan *plan);
void launch_check(struct error *error, const struct group *group, const struct launch_needs *needs);

/* report.c */
static inline int plan_steps(const struct plan *plan) { return plan->stages->program->steps; }
/* The deepest halo that any of its groups on one grid needs. */
struct box plan_halo(const struct plan *plan, const struct placement *placement);
/* Of the main grid. */
int64_t plan_cells(const struct plan *plan);
/* Multiply-adds for one cell and one step. */
double plan_flops(const struct plan *plan);

const char *plan_summary(struct arena *arena, const struct plan *plan);

void plan_explain(struct text *text, const struct request *request, const struct plan *plan,
                  const plan_list *candidates);
json_t *plan_json(struct arena *arena, const struct plan *plan);
void plan_dot(struct text *text, const struct plan *plan);

#endif

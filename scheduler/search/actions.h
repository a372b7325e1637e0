/* A plan as the list of actions that one run of it takes, in order. Each says what it reads and writes. */
#ifndef SCHEDULER_SEARCH_ACTIONS_H
#define SCHEDULER_SEARCH_ACTIONS_H

#include "scheduler/search/plan.h"

enum action_kind {
  ACTION_READ,    /* writes records of time series, from their files */
  ACTION_RECEIVE, /* writes the halos that are on their way, and fetches any that are still too shallow */
  ACTION_LAUNCH,  /* reads and writes a kernel's arrays, in their order, with the packed ones last */
  ACTION_SEND,    /* reads the cells that other parts will want */
  ACTION_REDUCE,  /* writes numbers, from what the last launch has accumulated in each part */
  ACTION_FOLD,    /* reads terms, and writes their fold along an axis */
  ACTION_SOLVE,   /* reads a system's arrays, and repeats its programs until they have written its solutions */
  ACTION_SHARE,   /* completes the copies of a coarser grid's arrays, of which each part has made its share */
  ACTION_RELEASE  /* reads values for the last time, so that their arrays can serve others */
};

/* Where halos can travel during other work, the cells that they carry are computed first. */
enum portion { PORTION_ALL, PORTION_RIM, PORTION_INTERIOR };

struct access {
  int node;
  struct box halo; /* as deep as this plan's readers of the value want it */
  int spends;      /* of a launch's write: the value whose array it may take, if nothing else holds that; or 0 */
};
typedef LIST(struct access) access_list;

struct action {
  enum action_kind kind;
  int group;
  enum portion portion;
  access_list reads, writes;
};
typedef LIST(struct action) action_list;

action_list plan_actions(struct arena *arena, const struct plan *plan, bool rims_first);

/* The most whole arrays of the main grid that they need besides the state's. `temporaries` is by group, or NULL. */
int actions_arrays(const struct plan *plan, const action_list *actions, const int *temporaries, bool spends_state);

/* What a launch's rim leaves of a part's own points. It may be empty. */
struct box action_interior(const struct action *launch, const struct grid *grid, struct box own);

void actions_print(struct text *text, const struct plan *plan, const action_list *actions);

#endif

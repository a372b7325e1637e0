/* A program that is ready to run on a store. */
#ifndef RUNTIME_DEVICE_EXECUTABLE_H
#define RUNTIME_DEVICE_EXECUTABLE_H

#include "runtime/arrays/store.h"
#include "scheduler/search/actions.h"

struct executable {
  const struct program *program;
  const struct module *module; /* NULL for the interpreter */
  struct arena *scratch;
  struct executor *executor; /* that runs its solves */
  struct buffer **slots;     /* the state's, or a system's */
  int slot_count;
  int most_repeats;
  bool spends_state;       /* executable_advance may write over the fields */
  bool ignores_sums;       /* the next runs do not wait for their reductions, on which no result may depend */
  int most_arrays[2];      /* besides the state's: without that, and with it */
  int_list changing;       /* the uniform nodes that are evaluated for each run */
  int_list fixed;          /* those that change only with a parameter */
  double *values;          /* by node */
  struct buffer **held;    /* by node: the arrays that a run under way has a use of */
  int nodes;               /* that the graph had when these were made */
  struct buffer **targets; /* by node: where the next run is to put it, or NULL */
  struct buffer **results; /* of the last run */
  action_list actions;
  struct starpu_codelet **codelets; /* by group */
  struct executable_data *data;     /* NULL if its kernels read none */
  /* For the launch at hand. */
  st_number *numbers;
  struct buffer **buffers;
  struct array *arrays;
  struct halo_need *needs;
};

struct executable *executable_new(struct arena *arena, const struct store *store, const struct program *program,
                                  const struct module *module);

/* The most whole arrays of the main grid that it needs besides the state's. */
int executable_arrays(const struct executable *executable);

/* Fields that start out equal share one array. */
bool executable_shares_arrays(const struct executable *executable, const struct store *store);
/* The most repeats that the next run may have. */
int executable_repeats(const struct executable *executable, const struct store *store);

/* `clock` has CLOCK_ENTRIES numbers for each step of each repeat. The state stays as it was until the results are
 * committed, unless there are several repeats. A failure leaves it so in any case. Committing and discarding cannot
 * fail. */
void executable_run(struct executable *executable, struct store *store, const double *clock, int repeats);
/* Runs and commits. With `spends_state`, a failure after the first launch loses the state. */
void executable_advance(struct executable *executable, struct store *store, const double *clock, int repeats);
void executable_commit(struct executable *executable, struct store *store);
void executable_discard(struct executable *executable);

static inline double executable_scalar(const struct executable *executable, int index) {
  return executable->values[executable->program->scalars.at[index]];
}

static inline struct buffer *executable_buffer(const struct executable *executable, int id) {
  const struct node *node = node_at(executable->program->graph, id);
  return node->op == OP_FIELD ? executable->slots[node->slot] : executable->held[id];
}

/* data.c. Refreshing makes the data anew if a parameter has changed. */
struct executable_data *executable_data_new(struct arena *arena, const struct module *module, const struct box *demand);
void refresh_data(struct executable *executable, struct store *store);
struct launch_data data_for_launch(const struct executable *executable, const struct store *store, int group);
/* Sets the values of all that reads the probes among some reductions. */
void read_probes(struct executable *executable, struct store *store, const access_list *reductions);

/* For actions.c, which has the last. */
void evaluate_uniforms(struct executable *executable, const double *clock);
void executable_let_go(struct executable *executable, int node);
struct walk {
  struct executable *executable;
  struct store *store;
  const double *clock;
  int repeats;
  bool spends_state;
};
void take_actions(const struct walk *walk);

#endif

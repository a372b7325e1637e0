/* Two ways to come back to a state: holding on to its arrays, and copying them to the host. */
#ifndef RUNTIME_ARRAYS_STATE_COPY_H
#define RUNTIME_ARRAYS_STATE_COPY_H

#include "runtime/arrays/store.h"

/* Steps write new arrays, so a held state costs no copy. */
struct held_state {
  struct store *store;
  struct buffer **slots;
};

struct held_state *held_state_new(struct arena *arena, struct store *store);
/* None of these can fail. */
void hold_state(struct held_state *held);
void return_to_state(const struct held_state *held);
void release_slot(struct held_state *held, int slot);
void release_state(struct held_state *held);

/* This process's points of the arrays that a program changes. */
struct state_copy {
  struct store *store;
  const struct program *program;
  struct outside *arrays; /* by result, and then by part */
  void *piece;
};

/* Fails if the host has no room. */
struct state_copy *state_copy_new(struct arena *arena, struct store *store, const struct program *program);
void save_slots(struct state_copy *copy, struct buffer *const *slots);
void load_state(const struct state_copy *copy);
/* The largest difference between one result's array in the copy and in the state, on any rank. */
double largest_difference(const struct state_copy *copy, int result);

#endif

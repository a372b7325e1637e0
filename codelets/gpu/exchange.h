/* Reads inside a GPU tile. A thread holds each value as registers [age][cell], where the age counts turns. A cell of
 * another thread comes by shuffle, or from shared memory, where its owner published it a turn before the first such
 * read. */
#ifndef CODELETS_GPU_EXCHANGE_H
#define CODELETS_GPU_EXCHANGE_H

#include "codelets/emit/emit.h"
#include "scheduler/tiling/gpu_tiling.h"

/* The cell of a thread's patch that code is being written for. */
struct patch {
  struct emitter *emitter;
  const struct gpu_tiling *tiling;
  const struct exchange_style *exchange;
  const void *context; /* the strategy's */
  bool unrolled;       /* the loop over turns is, so that its counter is a constant */
  int cell;
  struct text *shuffles; /* which must come before the pass's code, where every lane runs them */
  struct table shuffled;
};

/* How the threads of a tile see each other's cells. */
struct exchange_style {
  /* The value as it was `age` turns ago, at a fixed offset from the patch's cell. */
  const char *(*element)(struct patch *patch, int value, int age, const struct instruction *read,
                         const int64_t offset[AXES]);
  /* If set, it takes every read that leaves its point along x, whose index there is `at`. */
  const char *(*along_x)(const struct site *site, int value, const struct instruction *read, const char *at);
  /* Writes a cell to where other threads read it. It is needed only with shared memory. */
  void (*publish)(const struct patch *patch, int value, int age, int cell);
};

/* Registers cannot be indexed, so a mirror becomes a choice among the few offsets that it can have. */
typedef const char *offset_read(const struct site *site, int value, const struct instruction *read,
                                const int64_t offset[AXES]);
const char *read_by_cases(const struct site *site, int value, const struct instruction *read, offset_read *at_offset);

/* A site's `read`, whose context is the patch. */
const char *read_in_tile(const struct site *site, int value, const struct instruction *read,
                         const char *const at[AXES]);
void emit_publication(const struct patch *patch, int value);

const char *register_element(const struct patch *patch, int value, int age, int cell);
/* An `element` for offsets that stay in the patch's own cell. */
const char *own_element(struct patch *patch, int value, int age, const struct instruction *read,
                        const int64_t offset[AXES]);
/* Who holds the cell at an offset from the patch's cell. */
struct owner owner_at(const struct patch *patch, const int64_t offset[AXES]);

/* A value in shared memory is a ring of slots, one for each turn. These give where the slot starts that has the value
 * as it was `age` turns ago; and within it, where the first thread's copy of a cell lies. */
const char *slot_start(const struct patch *patch, int value, int age);
const char *plane_index(const struct patch *patch, int value, int age, int cell);
/* Writes a cell to its slot in `memory`. With a `condition`, only where that holds. */
void emit_plane_copy(const struct patch *patch, const char *condition, const char *memory, int value, int age,
                     int cell);
void publish_in_plane(const struct patch *patch, int value, int age, int cell);

/* Marching along x, the slots form one ring of cells. This is where a position along x lies in it. */
const char *ring_index(const struct patch *patch, int value, const char *position);
/* How far along x a thread's cell is from `front`, `lag` turns behind it. */
int64_t cell_ahead(const struct gpu_tiling *tiling, int cell, int lag);

#endif

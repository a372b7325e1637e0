/* A strategy: one way to run a group. Code outside its own files knows it only by this. */
#ifndef SCHEDULER_TILING_STRATEGY_H
#define SCHEDULER_TILING_STRATEGY_H

#include "scheduler/tiling/launch.h"

enum schedule { SCHEDULE_AUTO, SCHEDULE_UNFUSED, SCHEDULE_TILE, SCHEDULE_MULTI };

struct strategy {
  const char *name; /* in plan files */
  const char *description;
  enum schedule schedule;   /* that asks for it */
  const struct knob *knobs; /* ends with a NULL name */
  const char *ignores;      /* other keys that its groups may have in plan files, between spaces; or NULL */
  const void *form;         /* for the code that it shares with its kin, such as a `struct tile_form`; or NULL */
  bool (*applies)(const struct machine *machine, const struct placement *placement);
  /* The rest see a group whose `strategy` is set. This offers the shapes that are worth weighing. */
  void (*variants)(struct arena *arena, const struct group *group, shape_list *shapes);
  /* Times a shape whose knobs are in range. People edit plans, so it must refuse all that its kernel cannot run. */
  struct estimate (*estimate)(struct arena *arena, const struct group *group);
  /* For a shape that was not refused: what its kernel needs, and its tile in a few words. */
  struct launch_needs (*describe)(struct arena *arena, const struct group *group);
  const char *(*phrase)(struct arena *arena, const struct group *group);

  bool stores_once; /* a launch computes each point that it stores just once, so it can update in place */
  bool eliminates;  /* it is for a system's elimination alone, and no search offers it */
};

static inline const char *group_method(const struct group *group) { return group->strategy->description; }
static inline const char *group_tile(struct arena *arena, const struct group *group) {
  return group->strategy->phrase(arena, group);
}

/* A mesh's neighbours lie within a known distance, so whatever reads rows in memory can treat it as a line. */
static inline bool applies_to_cpu_rows(const struct machine *machine, const struct placement *placement) {
  return !machine->gpu && !placement->storage;
}

static inline bool applies_to_gpu_grids(const struct machine *machine, const struct placement *placement) {
  return machine->gpu && !uses_tables(placement);
}

#endif

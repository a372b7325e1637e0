/* What it takes to launch a group's kernel. This is all that toolchains and the runtime learn of its strategy. */
#ifndef SCHEDULER_TILING_LAUNCH_H
#define SCHEDULER_TILING_LAUNCH_H

#include "scheduler/tiling/group.h"

enum {
  MOST_REPEATS = 128, /* of any launch */
  WIDEST_LOAD = 16    /* bytes, to which a GPU's rows must be aligned */
};

/* How a GPU's tiles cover a box. */
struct cover {
  int64_t core[AXES];     /* the points that a tile keeps */
  int64_t overhang[AXES]; /* what the tiles must cover besides the box */
  int64_t across;         /* tiles in a level, where tables rather than boxes say what they cover; or 0 */
  int vector;             /* along x, tiles start at multiples of this */
  int tiles_per_group, groups_per_tile;
  int most_groups; /* a launch has no more workgroups, and they take several tiles each; or 0 */
};

int64_t cover_tiles(struct cover cover, const struct box *box, int axis);
int64_t cover_workgroups(struct cover cover, const struct box *box);

/* Which workgroups wait for each other, and so must run at once. */
enum cooperation {
  COOPERATION_NONE,
  COOPERATION_CLUSTERS, /* those of a tile, which the hardware runs together */
  COOPERATION_TEAMS,    /* those of a tile, in a cooperative launch */
  COOPERATION_GRID      /* all, in a cooperative launch */
};

struct launch_needs {
  int threads, occupancy; /* of a workgroup; and the workgroups that must fit on a multiprocessor */
  struct cover cover;
  enum cooperation cooperation;
  int together;        /* workgroups that the device must hold at once */
  int64_t local_bytes; /* a core's scratch memory, or a workgroup's shared memory */
  /* The workspace has the tallies and then counters, which start as zeros, and then what workgroups pass on. */
  size_t tally_words, zeroed_words, workspace_words;
  int64_t posted;     /* elements that each workgroup passes on */
  int temporaries;    /* arrays that it needs after the group's own */
  bool reads_outputs; /* other workgroups read what one has stored */
  bool eliminates;    /* it solves the tridiagonal system that its pass makes */
  int phases;         /* launches for one run */
  int repeats;        /* the most runs in one launch */
  bool divisible;     /* blocks each take a piece of the box; otherwise all work on the whole, in one scratch memory */
  struct box reach;   /* a block depends on those within these offsets */
  int64_t overshoot;  /* how far beyond the box it may form an index */
};

/* For a kernel with no workspace but its tallies, which runs once in one launch. */
struct launch_needs plain_launch(const struct group *group, int64_t local_bytes);

#endif

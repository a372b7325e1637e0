/* The constant tables that kernels read on a mesh, or on a grid with a `storage`. Each is made once, and kernels that
 * need the same one share it. */
#ifndef CODELETS_TABLES_LOOKUPS_H
#define CODELETS_TABLES_LOOKUPS_H

#include "scheduler/tiling/links.h"

enum { MOST_DEVICES = 16 };

struct lookup {
  void *data;
  size_t bytes;
  void *copies[MOST_DEVICES]; /* by the slot of the device, once a kernel that reads it is loaded */
};

/* What such a kernel takes after its arrays. */
enum { LOOKUP_GEOMETRY, LOOKUP_CELLS, LOOKUP_LINKS, LOOKUPS };

struct lookups {
  struct arena *arena;
  const struct graph *graph;
  const struct placement *placement;
  int count, pitch;        /* of places, and of a column of any table */
  const int *spots;        /* on a grid, each place's position in the order of rows, */
  const int *places;       /* and the reverse */
  struct lookup *cells;    /* those two; or on a mesh, a column of offsets for each edge */
  struct lookup *geometry; /* the graph's columns; without any, it is `cells` again */
  struct table known;
  LIST(struct lookup *) made;
};

/* NULL if the grid needs none. */
struct lookups *lookups_new(struct arena *arena, const struct graph *graph, const struct placement *placement);

/* Where entry `index` of the graph's columns starts in `geometry`, in pitches of the fields' type. Among floats, a
 * column of doubles takes two. */
int geometry_start(const struct graph *graph, int index);

/* Where a link leads. It wraps around a periodic axis, and otherwise stops at the end of the arrays. */
int follow_link(const struct lookups *lookups, struct link link, int place);
bool is_beside_wall(const struct lookups *lookups, const struct group *group, int place);

/* The entry for a key, which has no data the first time. */
struct lookup *lookup_for(struct lookups *lookups, const struct group *group, const struct text *key);

#endif

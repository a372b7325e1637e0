/* Minimum cuts in small networks. */
#ifndef SCHEDULER_PASSES_MINCUT_H
#define SCHEDULER_PASSES_MINCUT_H

#include "support/arena.h"

enum { SOURCE, SINK, UNCUTTABLE = 1 << 28 };

/* Edges come in pairs, so that e ^ 1 is the reverse of e. */
struct edge {
  int to, room, next;
};

struct network {
  struct arena *arena;
  int_list first_edge; /* by vertex */
  LIST(struct edge) edges;
};

struct network network_new(struct arena *arena);
int network_add_vertex(struct network *network);
void network_connect(struct network *network, int from, int to, int capacity);

/* For each vertex, whether it lies on the source's side of the minimum cut nearest the source. */
bool *network_cut(struct network *network);

#endif

#include "scheduler/passes/mincut.h"

#include <string.h>

int network_add_vertex(struct network *network) {
  APPEND(network->arena, network->first_edge, -1);
  return network->first_edge.count - 1;
}

struct network network_new(struct arena *arena) {
  struct network network = {.arena = arena};
  network_add_vertex(&network);
  network_add_vertex(&network);
  return network;
}

static void add_edge(struct network *network, int from, int to, int room) {
  APPEND(network->arena, network->edges, (struct edge){to, room, network->first_edge.at[from]});
  network->first_edge.at[from] = network->edges.count - 1;
}

void network_connect(struct network *network, int from, int to, int capacity) {
  add_edge(network, from, to, capacity);
  add_edge(network, to, from, 0);
}

/* Dinic's method: each round fills all the shortest paths that have room. */
struct search {
  struct network *network;
  int *distance; /* from the source, which has 1; or 0 if it cannot be reached */
  int *untried;  /* each vertex's next edge */
  int *trail;    /* a queue of vertices, and then a path of edges */
};

static void measure_distances(const struct search *search) {
  const struct network *network = search->network;
  memset(search->distance, 0, network->first_edge.count * sizeof(int));
  search->distance[SOURCE] = 1;
  search->trail[0] = SOURCE;
  for (int head = 0, tail = 1; head < tail; head++)
    for (int e = network->first_edge.at[search->trail[head]]; e >= 0; e = network->edges.at[e].next) {
      const struct edge *edge = &network->edges.at[e];
      if (!edge->room || search->distance[edge->to]) continue;
      search->distance[edge->to] = search->distance[search->trail[head]] + 1;
      search->trail[tail++] = edge->to;
    }
}

/* Capacities are tiny, so one unit at a time is enough. Returns whether a path was left. */
static bool send_unit(const struct search *search) {
  struct edge *edges = search->network->edges.at;
  int length = 0;
  for (int vertex = SOURCE; vertex != SINK;) {
    int e = search->untried[vertex];
    if (e < 0) {
      if (!length) return false;
      search->distance[vertex] = 0;
      vertex = edges[search->trail[--length] ^ 1].to;
    } else if (edges[e].room && search->distance[edges[e].to] == search->distance[vertex] + 1) {
      search->trail[length++] = e;
      vertex = edges[e].to;
    } else {
      search->untried[vertex] = edges[e].next;
    }
  }
  for (int i = 0; i < length; i++) {
    edges[search->trail[i]].room--;
    edges[search->trail[i] ^ 1].room++;
  }
  return true;
}

bool *network_cut(struct network *network) {
  int count = network->first_edge.count;
  struct search search = {network, NEW(network->arena, int, count), NEW(network->arena, int, count),
                          NEW(network->arena, int, count)};
  for (measure_distances(&search); search.distance[SINK]; measure_distances(&search)) {
    memcpy(search.untried, network->first_edge.at, count * sizeof(int));
    while (send_unit(&search)) continue;
  }
  bool *reached = NEW(network->arena, bool, count);
  for (int vertex = 0; vertex < count; vertex++) reached[vertex] = search.distance[vertex];
  return reached;
}

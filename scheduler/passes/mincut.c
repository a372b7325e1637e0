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

static void explore(const struct network *network, bool *reached, int *arrival, int *queue) {
  memset(reached, 0, network->first_edge.count * sizeof *reached);
  reached[SOURCE] = true;
  queue[0] = SOURCE;
  for (int head = 0, tail = 1; head < tail && !reached[SINK]; head++)
    for (int e = network->first_edge.at[queue[head]]; e >= 0; e = network->edges.at[e].next) {
      const struct edge *edge = &network->edges.at[e];
      if (!edge->room || reached[edge->to]) continue;
      reached[edge->to] = true;
      arrival[edge->to] = e;
      queue[tail++] = edge->to;
    }
}

/* Capacities are tiny, so one unit of flow at a time is enough. */
bool *network_cut(struct network *network) {
  int count = network->first_edge.count;
  bool *reached = NEW(network->arena, bool, count);
  int *arrival = NEW(network->arena, int, count), *queue = NEW(network->arena, int, count);
  for (;;) {
    explore(network, reached, arrival, queue);
    if (!reached[SINK]) return reached;
    for (int vertex = SINK; vertex != SOURCE; vertex = network->edges.at[arrival[vertex] ^ 1].to) {
      network->edges.at[arrival[vertex]].room--;
      network->edges.at[arrival[vertex] ^ 1].room++;
    }
  }
}

#include "pipelines/graph/system.h"

void list_systems(struct arena *arena, const struct program *program, int_list *systems) {
  const struct graph *graph = program->graph;
  if (!graph->systems.count) return;
  struct arena *scratch = arena_child(arena);
  const struct box *demand = program_demand(scratch, program);
  for (int id = 1; id < graph->nodes.count; id++)
    if (node_at(graph, id)->op == OP_SOLUTION && !box_is_empty(&demand[id]))
      int_list_add(arena, systems, node_at(graph, id)->system);
  arena_clear(scratch);
}

bool has_solves(const struct program *program) {
  int_list systems = {0};
  list_systems(program->graph->arena, program, &systems);
  return systems.count;
}

const struct linear_system *system_running(const struct graph *graph, const struct program *program) {
  for (int s = 0; s < graph->systems.count; s++)
    for (int i = 0; i < graph->systems.at[s]->programs.count; i++)
      if (graph->systems.at[s]->programs.at[i] == program) return graph->systems.at[s];
  return NULL;
}

/* Numbers that kernels read rather than contain, and the operations on them. */
#include "pipelines/graph/graph.h"

#include <math.h>

#include "support/interpolation.h"

int graph_add_data(struct graph *graph, double *numbers, int rows, int columns) {
  struct data data = {numbers, rows, columns, hash_bytes(0, numbers, sizeof(double) * rows * columns), false};
  APPEND(graph->arena, graph->data, data);
  return graph->data.count;
}

double node_apply(const struct graph *graph, const struct node *node, double a, double b, double c) {
  if (!node->data) return op_apply(node->op, node->single, a, b, c);
  const struct data *data = data_of(graph, node);
  if (node->op == OP_TABLE) return st_table(data->at, data->rows, a);
  if (node->op == OP_ROW) return data->at[(int)fmin(fmax(a, 0), data->rows - 1)];
  int k = st_interval(data->at, data->rows, a);
  return k + (data->at[k] <= a) + (data->at[k + 1] <= a);
}

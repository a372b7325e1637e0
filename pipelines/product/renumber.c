/* New values of parameters, for a pipeline whose kernels exist already. */
#include "pipelines/graph/packing.h"
#include "pipelines/product/product.h"

#include <string.h>

static bool differs_in_value_alone(const struct node *a, const struct node *b) {
  return a->op == b->op && !memcmp(a->args, b->args, sizeof a->args) && a->axis == b->axis && a->scale == b->scale &&
         a->slot == b->slot && a->packing == b->packing && a->data == b->data && a->lo == b->lo && a->hi == b->hi &&
         a->single == b->single &&
         (a->op != OP_CONSTANT || a->value == b->value || (a->value != a->value && b->value != b->value));
}

/* Kernels contain the weight tables. */
static bool has_same_tables(const struct graph *a, const struct graph *b) {
  for (int t = 0; t < a->tables.count; t++)
    for (int m = 0; m < a->tables.at[t].count; m++)
      if (a->tables.at[t].at[m] != b->tables.at[t].at[m]) return false;
  return true;
}

static bool has_same_packings(const struct graph *a, const struct graph *b) {
  bool same = packing_count(a) == packing_count(b);
  for (int i = 1; i < packing_count(a) && same; i++)
    same = !memcmp(packing_at(a, i), packing_at(b, i), sizeof(struct packing));
  return same;
}

/* Kernels contain the length of any other table. */
static bool has_like_data(const struct graph *a, const struct graph *b) {
  bool are_alike = a->data.count == b->data.count;
  for (int d = 0; d < a->data.count && are_alike; d++)
    are_alike = a->data.at[d].is_settled || a->data.at[d].rows == b->data.at[d].rows;
  return are_alike;
}

static void take_data(struct graph *graph, const struct graph *other) {
  for (int d = 0; d < graph->data.count; d++) {
    struct data *data = &graph->data.at[d];
    if (data->is_settled) continue;
    memcpy(data->at, other->data.at[d].at, sizeof(double) * data->rows * data->columns);
    data->hash = other->data.at[d].hash;
  }
  graph->revision++;
}

bool pipeline_has_same_form(const struct pipeline *a, const struct pipeline *b) {
  if (a->nodes != b->nodes || a->rows != b->rows || a->choices != b->choices ||
      memcmp(a->graph->domain.cells, b->graph->domain.cells, sizeof a->graph->domain.cells) != 0)
    return false;
  for (int id = 1; id < a->nodes; id++)
    if (!differs_in_value_alone(node_at(a->graph, id), node_at(b->graph, id))) return false;
  return has_same_packings(a->graph, b->graph) && has_same_tables(a->graph, b->graph) &&
         has_like_data(a->graph, b->graph);
}

void pipeline_take_numbers(struct pipeline *pipeline, const struct pipeline *other) {
  for (int id = 1; id < pipeline->nodes; id++) pipeline->graph->nodes.at[id].value = node_at(other->graph, id)->value;
  take_data(pipeline->graph, other->graph);
  memcpy(pipeline->lower, other->lower, sizeof pipeline->lower);
  memcpy(pipeline->spacing, other->spacing, sizeof pipeline->spacing);
  pipeline->timing.dt = other->timing.dt;
  pipeline->timing.max_dt = other->timing.max_dt;
  pipeline->timing.rtol = other->timing.rtol;
  pipeline->timing.end = other->timing.end;
  pipeline->timing.steps = other->timing.steps;
  for (int i = 0; i < pipeline->inputs.count; i++) pipeline->inputs.at[i].choices = other->inputs.at[i].choices;
  for (int i = 0; i < pipeline->outputs.count; i++) {
    pipeline->outputs.at[i].every = other->outputs.at[i].every;
    pipeline->outputs.at[i].every_steps = other->outputs.at[i].every_steps;
  }
}

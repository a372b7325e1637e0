/* What an executable's kernels need of tables, sources and probes. */
#include "runtime/arrays/traces.h"
#include "runtime/device/executable.h"

struct executable_data {
  struct arena *arena; /* of the contents */
  struct kernel_data contents;
  int64_t revision; /* of the graph's numbers that they were made of */
  const int_list *readers;
  int64_t *samples; /* by item: where a probe's are, counted from the first of them all */
  int64_t first_sample, sample_count;
};

struct executable_data *executable_data_new(struct arena *arena, const struct module *module,
                                            const struct box *demand) {
  const struct graph *graph = module->plan->stages->program->graph;
  const int_list *nodes = &module->items.nodes;
  if (!nodes->count) return NULL;
  struct executable_data *data = NEW(arena, struct executable_data, 1);
  *data = (struct executable_data){arena_child(arena), .revision = -1, probe_readers(arena, graph, demand),
                                   NEW(arena, int64_t, nodes->count), -1};
  for (int item = 0; item < nodes->count; item++) {
    data->samples[item] = data->sample_count;
    data->sample_count += (int64_t)data->readers[nodes->at[item]].count << graph->domain.dimensions;
  }
  return data;
}

/* Other positions may fall to other parts, so the old samples must go. */
void refresh_data(struct executable *executable, struct store *store) {
  struct executable_data *data = executable->data;
  const struct module *module = executable->module;
  if (!data || data->revision == store->graph->revision) return;
  if (data->first_sample < 0) data->first_sample = traces_claim(store, data->sample_count);
  traces_write(store, data->first_sample, data->sample_count, NEW(executable->scratch, double, data->sample_count));
  int64_t *samples = NEW(executable->scratch, int64_t, module->items.nodes.count);
  for (int item = 0; item < module->items.nodes.count; item++)
    if (data->readers[module->items.nodes.at[item]].count) samples[item] = data->first_sample + data->samples[item];
  arena_clear(data->arena);
  data->contents = kernel_data_new(data->arena, module->plan, &module->items, data->readers, samples);
  copy_to_devices(data->arena, store, &data->contents.words);
  arena_clear(executable->scratch);
  ranks_call_roll(store->ranks);
  data->revision = store->graph->revision;
}

struct launch_data data_for_launch(const struct executable *executable, const struct store *store, int group) {
  const struct executable_data *data = executable->data;
  if (!data) return (struct launch_data){0};
  return (struct launch_data){&data->contents.words, &store->traces.memory, data->contents.near[group]};
}

void read_probes(struct executable *executable, struct store *store, const access_list *reductions) {
  const struct executable_data *data = executable->data;
  void *all = NULL;
  for (int i = 0; i < reductions->count; i++) {
    int probe = reductions->at[i].node;
    if (node_at(store->graph, probe)->op != OP_PROBE) continue;
    if (!all)
      traces_read(store, data->first_sample, data->sample_count,
                  all = room_for_traces(executable->scratch, store, data->sample_count));
    int item = data_item(&executable->module->items, executable->module->plan->stages, probe);
    const struct footprint *footprint = &data->contents.footprints[item];
    double *samples = NEW(executable->scratch, double, footprint->count);
    for (int entry = 0; entry < footprint->count; entry++)
      samples[entry] = array_element(all, store->domain->single, data->samples[item] + entry);
    interpolate_readers(footprint, data->readers[probe], samples, executable->values);
  }
  arena_clear(executable->scratch);
}

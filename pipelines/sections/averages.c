/* Outputs with `average`. Each step adds its share of their integrals over time, by the trapezoid rule. */
#include "pipelines/lower/families.h"
#include "pipelines/sections/sections.h"

static piece_list pieces_in(struct lowering *lowering, struct state *state, struct setting *names) {
  struct scope scope = state_scope(lowering, state);
  piece_list pieces = {0};
  for (int i = 0; i < lowering->symbols.count && !names; i++)
    if (lowering->symbols.at[i].kind == SYMBOL_FIELD) add_pieces(&scope, &lowering->symbols.at[i], &pieces);
  for (int i = 0; i < setting_count(names); i++) {
    struct symbol_range symbols = named_symbols(lowering, setting_item(names, i));
    for (int s = 0; s < symbols.count; s++) add_pieces(&scope, &symbols.first[s], &pieces);
  }
  return pieces;
}

static struct state *state_after(struct lowering *lowering, const struct program *step) {
  int *nodes = state_nodes(lowering, stored_state(lowering));
  for (const struct result *result = step->results.at; result < step->results.at + step->results.count; result++)
    if (result->slot < lowering->pipeline->fields.count) nodes[result->slot] = result->node;
  struct state *state = state_new(lowering, build_clock(lowering->graph, CLOCK_T_NEXT), " after the step");
  state_fill(lowering, state, nodes, true);
  return state;
}

static void add_to_step(struct lowering *lowering, struct program *step, const struct output *output,
                        struct setting *names) {
  struct graph *graph = lowering->graph;
  piece_list before = pieces_in(lowering, stored_state(lowering), names),
             after = pieces_in(lowering, state_after(lowering, step), names);
  int half_step = build_times(graph, 0.5, build_clock(graph, CLOCK_DT));
  for (int i = 0; i < LESSER(before.count, after.count); i++) {
    const struct variable *integral = &output->integrals.at[i];
    int ends = build_add(graph, without_ghosts(graph, before.at[i].node), without_ghosts(graph, after.at[i].node));
    program_add_result(lowering, step, build_fma(graph, half_step, ends, build_field(graph, integral->slot)),
                       integral->slot, integral->location);
  }
  program_finish(lowering, step);
  lowering->pipeline->programs.count--; /* it was listed already */
}

void lower_average(struct lowering *lowering, struct setting *group, struct output *output) {
  struct pipeline *pipeline = lowering->pipeline;
  struct program *clearing = program_new(lowering, "start of an average");
  for (int i = 0; i < output->variables.count; i++) {
    struct variable integral = output->variables.at[i];
    int packing = slot_packing(lowering->graph, integral.slot);
    integral.slot = pipeline->slots++;
    pack_slot(lowering->graph, integral.slot, packing);
    program_add_result(lowering, clearing, build_constant(lowering->graph, 0), integral.slot, integral.location);
    APPEND(lowering->arena, output->integrals, integral);
  }
  output->clearing = program_finish(lowering, clearing);
  add_to_step(lowering, pipeline->step, output, setting_find(group, "fields"));
  if (pipeline->reusing_step) add_to_step(lowering, pipeline->reusing_step, output, setting_find(group, "fields"));
}

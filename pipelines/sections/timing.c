/* The `time` settings. */
#include "pipelines/methods/methods.h"
#include "pipelines/sections/sections.h"

#include <math.h>

static void read_span(struct lowering *lowering, struct setting *time) {
  struct timing *timing = &lowering->pipeline->timing;
  struct setting *start = setting_find(time, "start"), *end = setting_find(time, "end"),
                 *steps = setting_find(time, "steps");
  if (!end && !steps && !lowering->hosting->open_ended) setting_fail(time, "give `end` or `steps`");
  timing->start = start ? read_number(lowering, start) : 0;
  timing->end = end ? read_number(lowering, end) : INFINITY;
  timing->steps = steps ? read_whole(lowering, steps, 0, (int64_t)1 << 53) : INT64_MAX;
  if (timing->end < timing->start)
    setting_fail(end, "the end lies before the start, %g; time runs only forward", timing->start);
}

static void read_step_size(struct lowering *lowering, struct setting *time) {
  struct pipeline *pipeline = lowering->pipeline;
  struct setting *dt = setting_find(time, "dt");
  if (!dt && !pipeline->timing.has_rate) pipeline->timing.dt = 1;
  else if (!dt && !pipeline->timing.adaptive)
    setting_fail(time, "give `dt`, or turn on error control with `rtol` and a method such as dopri5");
  if (!dt) return;
  struct scope scope = state_scope(lowering, stored_state(lowering));
  int node = lower_uniform(&scope, dt);
  if (node_at(lowering->graph, node)->variation <= FIXED) {
    pipeline->timing.dt = expect_constant(&scope, node_value(node), setting_expression(dt));
    if (pipeline->timing.dt <= 0) setting_fail(dt, "the step must be above zero, not %g", pipeline->timing.dt);
    return;
  }
  pipeline->step_size = scalar_program(lowering, "step size", node);
  if (program_uses(lowering, pipeline->step_size, build_clock(lowering->graph, CLOCK_DT)))
    setting_fail(dt, "the step cannot depend on dt itself");
}

static int fewest_stages(struct lowering *lowering, struct setting *radius, enum method_form form) {
  double needed = read_positive(lowering, radius) * lowering->pipeline->timing.dt;
  for (int count = 2; count <= MOST_STAGES; count++)
    if (stability_limit(form, count) >= needed) return count;
  setting_fail(radius, "this dt would need more than %d stages; take a smaller one", MOST_STAGES);
}

static struct method read_stabilised(struct lowering *lowering, struct setting *time, int index,
                                     enum method_form form) {
  struct setting *stages = setting_find(time, "stages"), *radius = setting_find(time, "spectral_radius");
  if (stages && radius) setting_fail(time, "a stabilised method takes either `stages` or `spectral_radius`, not both");
  if (stages) return named_method(lowering->arena, index, (int)read_whole(lowering, stages, 2, MOST_STAGES));
  if (radius && has_constant_step(&lowering->pipeline->timing))
    return named_method(lowering->arena, index, fewest_stages(lowering, radius, form));
  struct method method = named_method(lowering->arena, index, 0);
  method.radius = radius ? build_parameter(lowering->graph, read_positive(lowering, radius)) : 0;
  return method;
}

static const struct setting *first_implicit_part(const struct lowering *lowering) {
  const struct setting *implicit = NULL;
  for (int i = 0; i < lowering->symbols.count && !implicit; i++)
    implicit = setting_find(lowering->symbols.at[i].setting, "implicit");
  return implicit;
}

static struct method read_method(struct lowering *lowering, struct setting *time) {
  struct arena *arena = lowering->arena;
  const struct setting *implicit = first_implicit_part(lowering);
  const char *usual = !implicit ? "rk4" : lowering->pipeline->timing.adaptive ? "ark324" : "ars443";
  if (!setting_find(time, "method")) settings_override(time, format(arena, "method=%s", usual));
  struct setting *setting = setting_find(time, "method");
  int index = setting->kind == SETTING_GROUP ? -1 : setting_keyword(setting, method_names(arena));
  struct method method = index < 0 ? read_tableau(lowering, setting) : named_method(arena, index, 2);
  if (implicit && !method.a_implicit)
    setting_fail(setting, "%s is explicit, and cannot take %s; write imex_euler, ars222, ars443 or ark324", method.name,
                 setting_path(implicit));
  if (method.a_implicit && lowering->graph->host.rates) setting_fail(setting, "a C function needs an explicit method");
  if (method_is_stabilised(method.form)) return read_stabilised(lowering, time, index, method.form);
  struct setting *stray = setting_find(time, setting_find(time, "stages") ? "stages" : "spectral_radius");
  if (stray)
    warn(lowering, format(arena, "%s%s is ignored: only rkl2 and rkc2 use it", place_prefix(arena, stray->place),
                          setting_path(stray)));
  return method;
}

static struct tolerance read_tolerance(struct lowering *lowering, struct setting *time, const struct method *method) {
  struct setting *rtol = setting_find(time, "rtol"), *atol = setting_find(time, "atol"), *given = rtol ? rtol : atol;
  if (!given) return (struct tolerance){0};
  if (!lowering->pipeline->timing.has_rate) setting_fail(given, "error control needs a field with a `rate`");
  if (method->a_implicit && !method->b_embedded)
    setting_fail(given, "error control needs an embedded pair, and %s is not one; write method = \"ark324\"",
                 method->name);
  if (!method->b_embedded && !method->embedded_order)
    setting_fail(given,
                 "error control needs an embedded pair, and %s is not one; write method = \"dopri5\", or heun_euler, "
                 "bs32, cash_karp, verner65, rkc2, or a tableau with b_embedded",
                 method->name);
  double relative = rtol ? read_number(lowering, rtol) : 1e-6, absolute = atol ? read_number(lowering, atol) : 1e-9;
  if (relative < 0 || absolute < 0 || relative + absolute == 0)
    setting_fail(absolute < 0 ? atol : given, "tolerances are at least zero, and one must be above it");
  /* A value that is exactly zero, and has no error, must not give 0/0. */
  absolute = fmax(absolute, lowering->graph->domain.single ? 0x1p-126 : 0x1p-1022);
  lowering->pipeline->timing.rtol = relative;
  int relative_node = build_parameter(lowering->graph, relative);
  return (struct tolerance){relative_node, build_parameter(lowering->graph, absolute)};
}

/* Nothing in the state warns of what t will bring, or of a condition that holds only in passing. */
static void read_longest_step(struct lowering *lowering, struct setting *time) {
  struct timing *timing = &lowering->pipeline->timing;
  struct setting *max_dt = setting_find(time, "max_dt");
  bool may_miss = setting_find(time, "stop_when") || lowering->walls_use_time ||
                  program_uses(lowering, lowering->pipeline->rates, build_clock(lowering->graph, CLOCK_T));
  timing->max_dt = max_dt                                    ? read_positive(lowering, max_dt)
                   : may_miss && timing->end > timing->start ? (timing->end - timing->start) / STEPS_TO_A_SPAN
                                                             : INFINITY;
  if (max_dt && has_constant_step(timing) && timing->dt > timing->max_dt)
    warn(lowering, format(lowering->arena, "%s%s is ignored: a constant dt is never bounded",
                          place_prefix(lowering->arena, max_dt->place), setting_path(max_dt)));
}

/* A step that the state gives is tested on its result, which must be finite. */
static void test_computed_steps(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  struct pipeline *pipeline = lowering->pipeline;
  const struct box *demand = program_demand(lowering->arena, pipeline->step_size);
  int sizes[1 << AXES] = {0}, largest = 0; /* fields of one location share a reduction */
  for (int i = 0; i < pipeline->step->results.count; i++) {
    int slot = pipeline->step->results.at[i].slot, field = build_field(graph, slot),
        size = build_op(graph, OP_ABS, field, 0, 0), *shared = &sizes[pipeline->fields.at[slot].location];
    pipeline->timing.dt_reads_state |= !box_is_empty(&demand[field]);
    *shared = *shared ? build_op(graph, OP_MAX, *shared, size, 0) : size;
  }
  for (int location = 0; location < COUNT_OF(sizes); location++) {
    if (!sizes[location]) continue;
    int size = build_reduction(graph, OP_LARGEST, sizes[location], location);
    largest = largest ? build_op(graph, OP_MAX, largest, size, 0) : size;
  }
  if (pipeline->timing.dt_reads_state) APPEND(lowering->arena, pipeline->step_size->scalars, largest);
}

static void lower_stop(struct lowering *lowering, struct setting *stop) {
  struct scope scope = state_scope(lowering, stored_state(lowering));
  lowering->pipeline->stop = scalar_program(lowering, "stop condition", lower_uniform(&scope, stop));
}

void lower_time(struct lowering *lowering) {
  struct pipeline *pipeline = lowering->pipeline;
  struct timing *timing = &pipeline->timing;
  struct setting *time = setting_require(lowering->root, "time"), *stop = setting_find(time, "stop_when");
  setting_expect_group(time, "start end steps dt max_dt method rtol atol stop_when stages spectral_radius");
  bool has_jumps = false;
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *symbol = &lowering->symbols.at[i];
    timing->has_rate |= is_integrated(symbol);
    has_jumps |= setting_find(symbol->setting, "next") || setting_find(symbol->setting, "noise");
  }
  timing->only_rates = timing->has_rate && !has_jumps;
  timing->adaptive = setting_find(time, "rtol") || setting_find(time, "atol");
  read_span(lowering, time);
  read_step_size(lowering, time);
  struct method method = read_method(lowering, time);
  struct tolerance tolerance = read_tolerance(lowering, time, &method);
  timing->method = method.name;
  timing->stages = method.stages;
  timing->order = method.order;
  timing->error_order = LESSER(method.order, method.embedded_order);
  lower_step(lowering, &method, tolerance);
  read_longest_step(lowering, time);
  if (!timing->adaptive && pipeline->step_size) test_computed_steps(lowering);
  if (timing->adaptive && !setting_find(time, "dt")) pipeline->step_size = first_step_program(lowering, tolerance);
  if (timing->dt == 0 && program_uses(lowering, pipeline->initial, build_clock(lowering->graph, CLOCK_DT)))
    setting_fail(time, "an initial value uses dt, so dt must be given as a constant");
  if (stop) lower_stop(lowering, stop);
  if (timing->adaptive) list_switches(lowering);
}

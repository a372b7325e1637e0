/* The command's reports. */
#include "runtime/api/agreement.h"
#include "runtime/api/solver.h"
#include "runtime/device/solve_report.h"
#include "runtime/stepping/inputs.h"

#include <inttypes.h>
#include <string.h>

static void describe_grid(struct text *text, const struct pipeline *pipeline) {
  const struct grid *domain = &pipeline->graph->domain;
  struct box box = grid_box(domain, pipeline->location);
  text_print(text, "%s      %s", pipeline->graph->domain.mesh ? "mesh" : "grid", domain->dimensions ? "" : "one point");
  for (int axis = 0; axis < domain->dimensions; axis += pipeline->graph->domain.mesh ? 2 : 1)
    text_print(text, "%s%" PRId64, axis ? " x " : "", box_size(&box, axis));
  if (domain->dimensions) text_print(text, " %s", pipeline->location ? "vertices" : "cells");
  text_print(text, ", %d field%s, %s precision\n", pipeline->fields.count, pipeline->fields.count == 1 ? "" : "s",
             domain->single ? "single" : "double");
}

static void describe_method(struct text *text, const struct timing *timing) {
  if (timing->has_rate && !timing->stages)
    text_print(text, "method    %s, as many stages as a step needs, order %d", timing->method, timing->order);
  else if (timing->has_rate)
    text_print(text, "method    %s, %d stage%s, order %d", timing->method, timing->stages,
               timing->stages == 1 ? "" : "s", timing->order);
  else text_print(text, "method    the fields' own `next`");
  if (timing->adaptive) text_print(text, ", error control\n");
  else if (timing->dt > 0) text_print(text, ", dt = %.6g\n", timing->dt);
  else text_print(text, ", dt from the state\n");
}

static void describe_parts(struct text *text, const stpipe_solver *solver) {
  const struct placement *placement = solver->executor.store.placements;
  int ranks = solver->context.options.ranks ? solver->context.options.ranks : solver->context.ranks.count;
  if (solver->executor.device.count > 1) text_print(text, ", %d of them", solver->executor.device.count);
  if (ranks > 1) text_print(text, ", on each of %d ranks", ranks);
  for (int axis = 0; axis < GREATER(placement->grid->dimensions, 1) && (ranks > 1 || part_count(placement) > 1); axis++)
    text_print(text, "%s%d", axis ? " x " : "\nparts     ", placement->cuts[axis] + 1);
  const struct links *links = &solver->executor.store.links;
  if (links->route)
    text_print(text, "; halos go %s, at %s %.0f GB/s", links->route, links->is_measured ? "about" : "an assumed",
               fmax(links->bandwidth / 1e9, 1));
}

static void describe_run(struct text *text, const stpipe_solver *solver, const struct plan *plan) {
  const struct device *device = &solver->executor.device;
  describe_grid(text, solver->source.pipeline);
  describe_method(text, &solver->source.pipeline->timing);
  text_print(text, "device    %s: %s", device->backend->name, device->machine.name);
  if (plan && !device->machine.gpu) text_print(text, ", %d thread%s", device->threads, device->threads == 1 ? "" : "s");
  describe_parts(text, solver);
  text_print(text, "\nplan      %s",
             plan ? plan_summary(text->arena, plan) : "none: each operation is interpreted on the whole grid");
  if (plan && strcmp(solver->executor.plan_origin, "model") != 0)
    text_print(text, " (%s)", solver->executor.plan_origin);
  text_print(text, "\n");
}

static void check(stpipe_solver *solver, struct text *text, bool json) {
  const struct timing *timing = &solver->source.pipeline->timing;
  pipeline_box(text->arena, solver->source.pipeline, 0);
  check_inputs(&solver->stepper);
  check_span(&solver->stepper, (struct moment){.t = timing->start});
  check_input_values(&solver->stepper);
  if (json) {
    const struct pipeline *pipeline = solver->source.pipeline;
    json_t *object = pack_json(text->arena, "{sI si si si si}", "cells", (json_int_t)stpipe_cells(solver), "fields",
                               pipeline->fields.count, "stages", timing->stages, "order", timing->order, "warnings",
                               pipeline->warnings.count);
    print_json(text, object, JSON_EXACT_LINE);
    return;
  }
  describe_grid(text, solver->source.pipeline);
  describe_method(text, timing);
  text_print(text, "%s has no errors\n", solver->source.path);
}

static void expect_kernels(stpipe_solver *solver) {
  if (solver->context.options.backend == find_backend(&solver->context.arena, "reference"))
    fail(&solver->context.error, FAULT_INPUT,
         "the reference interpreter has no plan and no kernels; choose another --backend");
}

static void set_device(struct arena *arena, json_t *object, const struct device *device) {
  set_json(arena, object, "backend", string_json(arena, device->backend->name));
  set_json(arena, object, "device", string_json(arena, device->machine.name));
}

static void show_plan(stpipe_solver *solver, struct text *text, enum report_style style) {
  choose_device(&solver->executor);
  plan_list plans = starting_plans(&solver->executor);
  struct request request = step_request(&solver->executor);
  if (style == REPORT_DOT) {
    plan_dot(text, plans.at);
  } else if (style == REPORT_JSON) {
    json_t *object = plan_json(text->arena, plans.at);
    set_device(text->arena, object, &solver->executor.device);
    set_json(text->arena, object, "origin", string_json(text->arena, solver->executor.plan_origin));
    print_json(text, object, JSON_FOR_EDITING);
  } else {
    describe_run(text, solver, plans.at);
    plan_explain(text, &request, plans.at, &plans);
    action_list actions = plan_actions(text->arena, plans.at, solver->executor.store.rims);
    text_print(text, "\nactions:\n");
    actions_print(text, plans.at, &actions);
    explain_solves(text, &solver->executor);
  }
}

static struct module *compile_for_log(struct executor *executor, const struct plan *plan) {
  struct module *module = generate(executor, &executor->context->arena, plan);
  module->recompiles = true;
  compile_all(executor, &module, 1);
  if (module->failure) fail(&executor->context->error, FAULT_MACHINE, "%s", module->failure);
  return module;
}

static const struct module *emitted_module(struct executor *executor) {
  if (!executor->context->options.target)
    return generate(executor, &executor->context->arena, starting_plans(executor).at);
  plan_list plans = choose_plans(executor);
  allow_for_candidates(executor, &plans);
  struct module *first = compile_for_log(executor, plans.at);
  return vet_plans(executor, &plans, first) == first ? first : compile_for_log(executor, plans.at);
}

/* The compiler's own account of registers and spills follows the source, as comments. */
static void print_module(struct text *text, const struct module *module) {
  text_append(text, module->source, strlen(module->source));
  for (const char *line = module->log; line && *line; line += strcspn(line, "\n"), line += *line == '\n')
    text_print(text, "// %.*s\n", (int)strcspn(line, "\n"), line);
}

static json_t *module_json(struct arena *arena, const struct module *module) {
  return pack_json(arena, "{sO sO}", "source", string_json(arena, module->source), "log",
                   string_json(arena, module->log ? module->log : ""));
}

/* The programs of solves follow the step, each as a source of its own. */
static void emit(stpipe_solver *solver, struct text *text, bool json) {
  struct executor *executor = &solver->executor;
  plan_list routines = {0};
  choose_device(executor);
  plan_routines(executor, &routines);
  const struct module *module = emitted_module(executor);
  json_t *object = module_json(text->arena, module), *solves = pack_json(text->arena, "[]");
  if (!json) print_module(text, module);
  for (const struct plan *plan = routines.at; plan < routines.at + routines.count; plan++) {
    module = executor->context->options.target ? compile_for_log(executor, plan)
                                               : generate(executor, &executor->context->arena, plan);
    append_json(text->arena, solves, module_json(text->arena, module));
    if (json) continue;
    text_print(text, "\n// The %s, which is compiled apart.\n", plan->stages->program->name);
    print_module(text, module);
  }
  if (routines.count) set_json(text->arena, object, "solves", solves);
  if (json) print_json(text, object, JSON_EXACT_LINE);
}

static void explain(const stpipe_solver *solver, struct text *text) {
  struct request request = step_request(&solver->executor);
  if (solver->executor.plan) plan_explain(text, &request, solver->executor.plan, &solver->executor.candidates);
}

static double share_at(const struct timing *timing, struct moment now) {
  return fmin(fmax((now.t - timing->start) / (timing->end - timing->start), (double)now.steps / (double)timing->steps),
              1);
}

struct headway run_headway(const stpipe_solver *solver) {
  const struct progress *progress = &solver->stepper.progress;
  double share = share_at(&solver->source.pipeline->timing, progress->now);
  return (struct headway){share, share - share_at(&solver->source.pipeline->timing, progress->first),
                          (double)stpipe_cells(solver) * (double)(progress->now.steps - progress->first.steps)};
}

static void list_files(const stpipe_solver *solver, struct text *text) {
  const struct pipeline *pipeline = solver->source.pipeline;
  for (const struct writer *writer = solver->outputs.writers;
       writer < solver->outputs.writers + pipeline->outputs.count; writer++) {
    const struct output *output = writer->output;
    if (!output->file || !writer->frames) continue;
    text_print(text, "wrote     %s, %" PRId64 " %s%s\n",
               !has_numbered_frames(output) ? output->file
                                            : format(text->arena, "%s and on", frame_path(text->arena, output, 0, 0)),
               writer->frames, output->kind == OUTPUT_CSV ? "row" : "frame", writer->frames == 1 ? "" : "s");
  }
  if (pipeline->checkpoint.file) text_print(text, "wrote     %s, a checkpoint\n", pipeline->checkpoint.file);
}

static json_t *result_json(struct arena *arena, const stpipe_solver *solver, double speed) {
  const struct progress *progress = &solver->stepper.progress;
  const struct executor *executor = &solver->executor;
  const struct store *store = &executor->store;
  json_t *monitors = pack_json(arena, "{}");
  for (int i = 0; i < stpipe_monitor_count(solver); i++)
    set_json(arena, monitors, stpipe_monitor_name(solver, i), number_json(arena, solver->stepper.monitors[i]));
  json_t *object = pack_json(arena, "{sO sI sI sb sO sb si si sO sO}", "time", number_json(arena, progress->now.t),
                             "steps", (json_int_t)progress->now.steps, "rejected", (json_int_t)progress->rejected,
                             "stopped_early", progress->stopped_early, "monitors", monitors, "interrupted",
                             progress->interrupted && !progress->finished, "ranks", solver->context.ranks.count,
                             "parts", part_count(store->placements), "seconds", number_json(arena, progress->seconds),
                             "cell_steps_per_second", number_json(arena, speed));
  if (store->links.route) set_json(arena, object, "halo_route", string_json(arena, store->links.route));
  add_iterations(arena, object, executor);
  double pace = race_steady_pace(&solver->race);
  set_json(arena, object, "best_cell_steps_per_second",
           number_json(arena, pace > 0 ? (double)stpipe_cells(solver) / pace : 0));
  set_device(arena, object, &executor->device);
  set_json(arena, object, "plan", string_json(arena, executor->plan ? plan_summary(arena, executor->plan) : "none"));
  set_json(arena, object, "array_bytes", pack_json(arena, "I", (json_int_t)store_bytes(store)));
  return object;
}

static void result(const stpipe_solver *solver, struct text *text, bool json) {
  const struct progress *progress = &solver->stepper.progress;
  double speed = progress->seconds > 0 ? run_headway(solver).cell_steps / progress->seconds : 0;
  if (json) {
    print_json(text, result_json(text->arena, solver, speed), JSON_EXACT_LINE);
    return;
  }
  list_files(solver, text);
  print_iterations(text, &solver->executor);
  text_print(text, "%" PRId64 " steps", progress->now.steps - progress->first.steps);
  if (solver->source.pipeline->timing.adaptive || progress->rejected)
    text_print(text, " and %" PRId64 " rejected", progress->rejected);
  text_print(text, " in %.3g s, %.4g %s%s\n", progress->seconds, speed / (speed < 1e8 ? 1e6 : 1e9),
             speed < 1e8 ? "Mcell-steps/s" : "Gcell-steps/s", progress->stopped_early ? "; stop_when was met" : "");
}

struct order {
  enum tool tool;
  enum report_style style;
  const char **report;
};

static void dispatch(stpipe_solver *solver, const void *argument) {
  const struct order *order = argument;
  struct text text = text_new(&solver->context.arena);
  bool json = order->style == REPORT_JSON;
  if (!order->report) return;
  if (order->tool >= TOOL_CHECK && order->tool <= TOOL_BENCH) expect_one_problem(solver);
  if (order->tool >= TOOL_PLAN && order->tool <= TOOL_BENCH) expect_kernels(solver);
  switch (order->tool) {
  case TOOL_DEVICES: describe_devices(&text, json); break;
  case TOOL_METHODS: describe_methods(&text, json); break;
  case TOOL_CHECK: check(solver, &text, json); break;
  case TOOL_PLAN: show_plan(solver, &text, order->style); break;
  case TOOL_EMIT: emit(solver, &text, json); break;
  case TOOL_TUNE: tune(&solver->stepper, &text, json); break;
  case TOOL_BENCH: bench(&solver->stepper, &text, json); break;
  case TOOL_HEADER: describe_run(&text, solver, solver->executor.plan); break;
  case TOOL_REASONS: explain(solver, &text); break;
  case TOOL_RESULT: result(solver, &text, json); break;
  }
  *order->report = text.chars;
}

stpipe_status run_tool(stpipe_solver *solver, enum tool tool, enum report_style style, const char **report) {
  return guarded(solver, dispatch, &(struct order){tool, style, report});
}

static void print_plan(stpipe_solver *solver, const void *answer) {
  require(&solver->context, answer, "a place for the text is needed");
  arena_clear(&solver->text);
  struct text text = text_new(&solver->text);
  if (solver->started) {
    describe_run(&text, solver, solver->executor.plan);
    explain(solver, &text);
  } else {
    expect_one_problem(solver);
    expect_kernels(solver);
    solver->is_stale = true; /* since a device is chosen */
    show_plan(solver, &text, REPORT_TEXT);
  }
  *(const char **)answer = text.chars;
}

stpipe_status stpipe_plan_text(stpipe_solver *solver, const char **text) {
  stpipe_status status = reload(solver);
  if (!status) status = guarded(solver, print_plan, (const void *)text);
  stpipe_status reloading = reload(solver);
  return status ? status : reloading;
}

static void refuse(stpipe_solver *solver, const void *complaint) { require(&solver->context, false, complaint); }

stpipe_status refuse_command(stpipe_solver *solver, const char *complaint) {
  return guarded(solver, refuse, complaint);
}

static void compare_commands(stpipe_solver *solver, const void *command) {
  ranks_meet(&solver->context.ranks);
  expect_agreement(solver, hash_bytes(0, command, 3 * sizeof(int)), "commands");
}

stpipe_status agree_on_command(stpipe_solver *solver, enum tool tool, enum report_style style, bool only_asks) {
  return guarded(solver, compare_commands, (int[]){tool, style, only_asks});
}

bool has_checkpoint(const stpipe_solver *solver) { return solver->source.pipeline->checkpoint.file; }

static void start_ranks(void *context) {
  stpipe_solver *solver = context;
  struct options *options = &solver->context.options;
  options->is_alone = options->passes_receivers = options->needs_end = options->needs_no_rates =
      options->writes_between_calls = options->notes_pauses = true;
  ranks_start(&solver->context.ranks, &solver->context.lasting);
}

stpipe_status join_launched_ranks(stpipe_solver *solver, int *rank) {
  bool joined = ranks_attempt(&solver->context.ranks, start_ranks, solver);
  *rank = solver->context.ranks.rank;
  return joined ? STPIPE_OK : (stpipe_status)solver->context.error.fault;
}

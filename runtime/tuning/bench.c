/* The chosen plan beside the unfused one and a plain copy. */
#include "runtime/tuning/tuning.h"
#include "scheduler/model/model.h"

enum { CHOSEN, UNFUSED, COPY, ROWS };
static const char *const row_names[ROWS] = {"plan", "unfused", "copy"};

/* Reads and writes each field that a step changes, but for the packed ones. */
static struct program *copy_program(struct stepper *stepper) {
  const struct program *step =
      stepper->pipeline->step->results.count ? stepper->pipeline->step : stepper->pipeline->initial;
  struct graph *graph = step->graph;
  struct program *copy =
      arena_copy(&stepper->context->arena, &(struct program){.graph = graph, .name = "copy", .steps = 1}, sizeof *copy);
  for (int i = 0; i < step->results.count; i++) {
    struct result result = step->results.at[i];
    if (slot_packing(graph, result.slot)) continue;
    int field = graph_intern(graph, (struct node){.op = OP_FIELD, .slot = result.slot, .single = graph->domain.single});
    result.node = graph_intern(graph, (struct node){.op = OP_HOLD, .args = {field}, .single = graph->domain.single});
    APPEND(&stepper->context->arena, copy->results, result);
  }
  return copy;
}

/* The bytes that a plan must move for one step, halos aside. */
static double compulsory_bytes(const struct plan *plan) {
  double bytes = 0;
  for (int g = 0; g < plan->groups.count; g++) bytes += group_array_bytes(&plan->groups.at[g]);
  return bytes / plan_steps(plan);
}

struct row {
  struct executable *step;
  const struct plan *plan;
  struct measurement measured;
  double roofline;
};

/* The rows take turns, since a shared machine's speed drifts. An energy counter needs one long stretch instead. */
static void measure_rows(struct stepper *stepper, struct row *rows, double duration, const struct meter *meter) {
  int turns = meter ? 1 : 3;
  for (int turn = 0; turn < turns; turn++)
    for (int i = 0; i < ROWS; i++) {
      const struct program *helper = i == COPY ? NULL : helper_of_each_step(stepper->pipeline);
      struct measurement measured = measure_steps(stepper, rows[i].step, helper, duration / turns, meter);
      if (measured.seconds < rows[i].measured.seconds) rows[i].measured = measured;
    }
}

static json_t *row_json(struct arena *arena, const struct row *row, double cells) {
  return pack_json(arena, "{ss sO sO sO sO}", "summary", plan_summary(arena, row->plan), "cell_steps_per_second",
                   rounded_json(arena, "%.6g", cells / row->measured.seconds), "predicted",
                   rounded_json(arena, "%.4g", row->plan->seconds > 0 ? cells / row->plan->seconds : 0), "roofline",
                   rounded_json(arena, "%.3f", row->roofline), "joules_per_cell_step",
                   number_json(arena, row->measured.joules / cells));
}

static json_t *table_json(struct arena *arena, const struct stepper *stepper, const struct row *rows,
                          const struct meter *meter) {
  const struct device *device = &stepper->executor->device;
  json_t *table = pack_json(arena, "{ss sO ss}", "backend", device->backend->name, "device",
                            string_json(arena, device->machine.name), "energy_counter",
                            meter ? meter_name(meter) : "not available");
  for (int i = 0; i < ROWS; i++)
    set_json(arena, table, row_names[i], row_json(arena, &rows[i], (double)stepper->pipeline->graph->domain.points));
  return table;
}

static void print_table(struct text *report, const struct stepper *stepper, const struct row *rows) {
  double cells = (double)stepper->pipeline->graph->domain.points;
  text_print(report, "device  %s\nplan    %s\n\n", stepper->executor->device.machine.name,
             plan_summary(report->arena, rows[CHOSEN].plan));
  text_print(report, "%-8s %14s %10s %12s %9s %17s\n", "", "Gcell-steps/s", "predicted", "over unfused", "roofline",
             "nJ per cell-step");
  for (int i = 0; i < ROWS; i++) {
    struct measurement measured = rows[i].measured;
    text_print(report, "%-8s %14.4g %10.3g %12.2f %8.0f%% %17s\n", row_names[i], cells / measured.seconds / 1e9,
               cells / rows[i].plan->seconds / 1e9, rows[UNFUSED].measured.seconds / measured.seconds,
               100 * rows[i].roofline,
               isnan(measured.joules) ? "not available" : format(report->arena, "%.3g", 1e9 * measured.joules / cells));
  }
}

void bench(struct stepper *stepper, struct text *report, bool json) {
  choose_device(stepper->executor);
  struct request request = step_request(stepper->executor);
  request.schedule = SCHEDULE_UNFUSED;
  request.fuse_stages = request.fuse_steps = 0;
  struct plan copy = helper_plan(stepper->executor, copy_program(stepper));
  const struct plan *unfused = plan_search(&stepper->context->arena, &request).at;
  allow_for(stepper->executor, unfused, 1);
  start_device(stepper->executor, true);
  stepper_open(stepper);
  struct module *modules[] = {generate(stepper->executor, &stepper->context->arena, unfused),
                              generate(stepper->executor, &stepper->context->arena, &copy)};
  compile_all(stepper->executor, modules, COUNT_OF(modules));
  set_initial_state(stepper);
  const struct meter *meter = meter_open(&stepper->context->arena, &stepper->executor->device);
  double duration = stepper->context->options.budget > 0 ? stepper->context->options.budget / ROWS : meter ? 1.5 : 0.5;
  ranks_share(&stepper->context->ranks, &duration, sizeof duration);
  struct row rows[ROWS];
  for (int i = 0; i < ROWS; i++) {
    struct executable *step = i == CHOSEN ? stepper->executor->step
                                          : load_module(stepper->executor, &stepper->context->arena, modules[i - 1]);
    if (!step) fail(&stepper->context->error, FAULT_MACHINE, "%s", modules[i - 1]->failure);
    rows[i] = (struct row){step, step->module->plan, .measured.seconds = INFINITY};
  }
  measure_rows(stepper, rows, duration, duration < 1 ? NULL : meter);
  /* The roof is the measured copy's bandwidth, or the machine's peak arithmetic. */
  for (int i = 0; i < ROWS; i++) {
    double moving = rows[COPY].measured.seconds * compulsory_bytes(rows[i].plan) / compulsory_bytes(&copy);
    /* A copy of a small grid takes as long as its launch, and says nothing of the cache's bandwidth. */
    if (fits_in_cache(copy.groups.at))
      moving = fmin(moving, memory_seconds(copy.groups.at, compulsory_bytes(rows[i].plan)));
    double computing =
        arithmetic_seconds(copy.groups.at, plan_flops(rows[i].plan) * (double)box_volume(&copy.groups.at->box));
    rows[i].roofline = fmax(moving, computing) / rows[i].measured.seconds;
  }
  if (json) print_json(report, table_json(report->arena, stepper, rows, meter), JSON_FOR_EDITING);
  else print_table(report, stepper, rows);
}

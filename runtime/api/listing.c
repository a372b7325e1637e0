/* The public functions that say what a pipeline has: its arrays, their coordinates, its parameters and receivers. */
#include "io/arrays/shape.h"
#include "runtime/api/solver.h"

#include <string.h>

static const struct pipeline *loaded(stpipe_solver *solver) {
  require(&solver->context, solver->source.pipeline, "no pipeline is loaded");
  arena_clear(&solver->context.scratch);
  return solver->source.pipeline;
}

int stpipe_variable_count(const stpipe_solver *solver) {
  const struct pipeline *pipeline = solver ? solver->source.pipeline : NULL;
  return pipeline ? pipeline->fields.count + pipeline->catalogue.listings.count - pipeline->catalogue.first_readable
                  : 0;
}

static const struct named_array *listed_at(const struct pipeline *pipeline, int index) {
  int tasks_before = index - pipeline->fields.count;
  return &pipeline->catalogue.listings.at[tasks_before < 0 ? index : pipeline->catalogue.first_readable + tasks_before];
}

const struct named_array *find_array(stpipe_solver *solver, const char *name) {
  require(&solver->context, name, "a field's name is needed");
  const struct pipeline *pipeline = loaded(solver);
  struct suggestion nearest = {.word = name};
  for (int i = 0; i < stpipe_variable_count(solver); i++)
    if (!strcmp(listed_at(pipeline, i)->variable.name, name)) return listed_at(pipeline, i);
  for (int i = 0; i < pipeline->catalogue.refusals.count; i++)
    if (!strcmp(pipeline->catalogue.refusals.at[i].declared, name))
      fail(&solver->context.error, FAULT_INPUT, "the task '%s' cannot be read: %s", name,
           pipeline->catalogue.refusals.at[i].message);
  for (int i = 0; i < stpipe_variable_count(solver); i++)
    suggestion_consider(&nearest, listed_at(pipeline, i)->variable.name);
  fail(&solver->context.error, FAULT_INPUT, "there is no field %s'%s'%s",
       solver->source.hosting.reads_tasks ? "or task " : "", name,
       suggestion_phrase(&solver->context.scratch, &nearest));
}

struct series_header describe_whole(struct arena *arena, const struct pipeline *pipeline, struct variable variable) {
  return describe_output(arena, pipeline, &(struct output){.variables = {&variable, 1, 1}});
}

/* The axes of an array along which one coordinate of its points changes, as bits. */
static int coordinate_axes(const struct pipeline *pipeline, const struct variable *variable, int axis) {
  const struct grid *domain = &pipeline->graph->domain;
  int bent = pipeline->geometry.bent;
  if (domain->mesh && axis < 2) return 1;
  if (bent >> axis & 1) return slot_lacks(pipeline->graph, variable->slot) & bent ? 0 : bent;
  return axis < domain->dimensions ? 1 << axis & ~slot_lacks(pipeline->graph, variable->slot) : 0;
}

double point_position(const struct series_header *header, int axis, const int64_t point[AXES]) {
  if (header->mesh && axis < 2) return header->positions[2 * point[0] + axis];
  return coordinate_at(header->variables, (double[]){(double)point[0], (double)point[1], (double)point[2]}, axis);
}

static void describe(stpipe_solver *solver, const struct named_array *listed, stpipe_variable *variable) {
  const struct pipeline *pipeline = solver->source.pipeline;
  const struct variable *own = &listed->variable;
  bool is_field = own->slot < pipeline->fields.count;
  struct box box = slot_box(pipeline->graph, own->slot, own->location);
  struct series_header header = describe_whole(&solver->context.scratch, pipeline, *own);
  *variable = (stpipe_variable){own->name,
                                listed->declared,
                                listed->units,
                                listed->description,
                                .is_task = !is_field,
                                .has_rate = is_field && pipeline->rate_slots[own->slot],
                                .single = header.single,
                                .component = listed->component,
                                .components = listed->components,
                                .part = listed->part,
                                .rank = listed->rank};
  memcpy(variable->subscripts, listed->subscripts, sizeof listed->subscripts);
  memcpy((void *)variable->indices, (const void *)listed->indices, sizeof listed->indices);
  for (int axis = 0; axis < AXES; axis++) {
    variable->shape[axis] = box_size(&box, axis);
    variable->coordinate_axes[axis] = coordinate_axes(pipeline, own, axis);
    variable->periodic |= pipeline->graph->domain.periodic[axis] << axis;
    variable->descending |= (line_direction(pipeline->graph, axis) < 0) << axis;
    if ((variable->coordinate_axes[axis] | (pipeline->geometry.bent & ~slot_lacks(pipeline->graph, own->slot))) >>
            axis &
        1)
      variable->axes[axis] = header.mesh && !axis ? "cell" : header.variables->space[axis].name;
  }
}

struct question {
  int index, member;
  const char *name;
  void *answer;
  double *times, *values;
};

static void describe_variable(stpipe_solver *solver, const void *argument) {
  const struct question *question = argument;
  const struct pipeline *pipeline = loaded(solver);
  require(&solver->context, question->answer && question->index >= 0 && question->index < stpipe_variable_count(solver),
          "describing a variable needs an index below their count, and a place for the answer");
  describe(solver, listed_at(pipeline, question->index), question->answer);
}

stpipe_status stpipe_describe_variable(stpipe_solver *solver, int index, stpipe_variable *variable) {
  return guarded(solver, describe_variable, &(struct question){index, .answer = variable});
}

static void read_coordinates(stpipe_solver *solver, const void *argument) {
  const struct question *question = argument;
  const struct variable *variable = &find_array(solver, question->name)->variable;
  const struct pipeline *pipeline = solver->source.pipeline;
  int axis = question->index, axes = axis >= 0 && axis < AXES ? coordinate_axes(pipeline, variable, axis) : 0;
  require(&solver->context, axes && question->values,
          "coordinates need an axis that the array has, and a place for them");
  struct series_header header = describe_whole(&solver->context.scratch, pipeline, *variable);
  struct box box = box_without(slot_box(pipeline->graph, variable->slot, variable->location), ~axes);
  double *next = question->values;
  FOR_POINTS(point, box) *next++ = point_position(&header, axis, point);
}

stpipe_status stpipe_read_coordinates(stpipe_solver *solver, const char *variable, int axis, double *positions) {
  return guarded(solver, read_coordinates, &(struct question){axis, .name = variable, .values = positions});
}

static const struct named_parameter *parameter_at(const stpipe_solver *solver, int index) {
  const struct pipeline *pipeline = solver ? solver->source.pipeline : NULL;
  return pipeline && index >= 0 && index < pipeline->parameters.count ? &pipeline->parameters.at[index] : NULL;
}

int stpipe_parameter_count(const stpipe_solver *solver) {
  return solver && solver->source.pipeline ? solver->source.pipeline->parameters.count : 0;
}

const char *stpipe_parameter_name(const stpipe_solver *solver, int index) {
  return parameter_at(solver, index) ? parameter_at(solver, index)->setting->name : NULL;
}

double stpipe_parameter_value(const stpipe_solver *solver, int index) {
  const struct named_parameter *parameter = parameter_at(solver, index);
  if (!parameter || !parameter->node || parameter->imaginary) return NAN;
  return node_at(solver->source.pipeline->graph, parameter->node)->value;
}

static const struct writer *receivers_at(const stpipe_solver *solver, int set) {
  for (int i = 0; solver && solver->started && i < solver->source.pipeline->outputs.count; i++)
    if (solver->outputs.writers[i].keeps_frames && !set--) return &solver->outputs.writers[i];
  return NULL;
}

int stpipe_receivers_count(const stpipe_solver *solver) {
  int count = 0;
  while (receivers_at(solver, count)) count++;
  return count;
}

static const struct writer *finished_receivers(stpipe_solver *solver, int set) {
  const struct writer *writer = receivers_at(solver, set);
  require(&solver->context, writer, "there is no such set of receivers; they are kept once the solver has started");
  writer_thread_finish(solver->outputs.thread);
  return writer;
}

static void describe_receivers(stpipe_solver *solver, const void *argument) {
  const struct question *question = argument;
  const struct writer *writer = finished_receivers(solver, question->index);
  require(&solver->context, question->answer, "a place for the answer is needed");
  *(stpipe_receivers *)question->answer = (stpipe_receivers){.points = writer->output->receivers.count,
                                                             .frames = writer->kept ? writer->kept->rows.count : 0,
                                                             .variables = writer->header.count,
                                                             .dimensions = writer->header.position_axes,
                                                             .positions = writer->header.positions};
}

stpipe_status stpipe_describe_receivers(stpipe_solver *solver, int set, stpipe_receivers *receivers) {
  return guarded(solver, describe_receivers, &(struct question){set, .answer = receivers});
}

static void read_receivers(stpipe_solver *solver, const void *argument) {
  const struct question *question = argument;
  const struct writer *writer = finished_receivers(solver, question->index);
  const struct history *kept = writer->kept;
  require(&solver->context, question->member >= 0 && question->member < writer->header.count,
          "the receivers have no variable of that index");
  int slot = writer->output->variables.at[question->member].slot;
  if (question->answer) describe(solver, listing_of(&loaded(solver)->catalogue, slot), question->answer);
  for (int row = 0; kept && row < kept->rows.count; row++) {
    if (question->times) question->times[row] = kept->rows.at[row].time;
    if (question->values)
      memcpy(question->values + row * kept->columns, kept->rows.at[row].values + question->member * kept->columns,
             kept->columns * sizeof(double));
  }
}

stpipe_status stpipe_read_receivers(stpipe_solver *solver, int set, int index, stpipe_variable *variable, double *times,
                                    double *values) {
  return guarded(solver, read_receivers, &(struct question){set, index, .answer = variable, times, values});
}

/* Runs one group on all of a process's parts, with the halos that come before and after it. */
#include "runtime/device/executable.h"

static struct box node_need(const struct plan *plan, int node, int slot) {
  struct box need = EMPTY_BOX;
  for (const struct group *group = plan->groups.at; group < plan->groups.at + plan->groups.count; group++)
    for (int v = 0; v < group->inputs; v++) {
      const struct node *input = node_at(group->graph, group->values.at[v].node);
      if (group->values.at[v].node == node || (input->op == OP_FIELD && input->slot == slot))
        need = box_hull(need, group->values.at[v].need);
    }
  return need;
}

/* A value is wanted by later groups, and a result by the plan's next run. */
struct box *find_wanted_halos(struct arena *arena, const struct plan *plan) {
  const struct program *program = plan->stages->program;
  struct box *wanted = NEW(arena, struct box, program->graph->nodes.count);
  const struct placement *placement = plan->groups.count ? plan->groups.at->placement : NULL;
  if (!placement || part_count(placement) == 1) return wanted;
  for (int g = 0; g < plan->groups.count; g++)
    for (int v = 0; v < plan->groups.at[g].values.count; v++) {
      int node = plan->groups.at[g].values.at[v].node;
      wanted[node] = halo_depth(placement, node_need(plan, node, -1));
    }
  for (const struct result *result = program->results.at; result < program->results.at + program->results.count;
       result++)
    wanted[result->node] = halo_depth(placement, box_hull(wanted[result->node], node_need(plan, 0, result->slot)));
  return wanted;
}

/* Lists the arrays among some values whose halos are too shallow, and returns how many. */
static int list_needs(struct executable *executable, const struct store *store, const struct group *group, int first,
                      int end) {
  int count = 0;
  for (const struct group_value *value = group->values.at + first; value < group->values.at + end; value++) {
    if (value->array < 0) continue;
    struct buffer *buffer = executable_buffer(executable, store, value->node);
    struct box wanted = executable->wanted[value->node];
    if (!box_holds(buffer->halo, wanted))
      executable->needs[count++] = (struct halo_need){buffer, box_hull(wanted, buffer->halo)};
  }
  return count;
}

/* A part without the cells that its neighbours will want. Rims are thick, since each has a tile's overheads. */
static struct box find_interior(const struct grid *domain, struct box own, const struct halo_need *needs, int count) {
  enum { THINNEST_RIM = 8 }; /* as a fraction of the part */
  struct box interior = own, depth = EMPTY_BOX;
  for (int i = 0; i < count; i++) depth = box_hull(depth, needs[i].depth);
  for (int axis = 0; axis < AXES; axis++) {
    int64_t step = axis ? 1 : X_CUT_STEP, least = box_size(&own, axis) / THINNEST_RIM;
    bool ring = domain->periodic[axis];
    if (depth.hi[axis] && (ring || own.lo[axis] > 0))
      interior.lo[axis] = round_up(own.lo[axis] + GREATER(depth.hi[axis], least), step);
    if (depth.lo[axis] && (ring || own.hi[axis] < domain->cells[axis] - 1))
      interior.hi[axis] = floor_divide(own.hi[axis] + 1 - GREATER(-depth.lo[axis], least), step) * step - 1;
  }
  return interior;
}

/* Launches a slab on each side of the interior, or the whole box if there is none. */
static void launch_around(struct engine *engine, const struct launch *launch, struct box box, struct box interior) {
  if (box_is_empty(&interior)) engine_launch(engine, launch, box);
  for (int axis = AXES - 1; axis >= 0 && !box_is_empty(&interior); axis--) {
    engine_launch(engine, launch, box_clip(box, axis, -UNBOUNDED, interior.lo[axis] - 1));
    engine_launch(engine, launch, box_clip(box, axis, interior.hi[axis] + 1, UNBOUNDED));
    box = box_clip(box, axis, interior.lo[axis], interior.hi[axis]);
  }
}

/* `needs` is the number of arrays that are about to be sent. A reduction takes one launch. */
static void launch_parts(struct executable *executable, struct store *store, const struct launch *launch, int needs,
                         bool interiors) {
  const struct group *group = launch->kernel->group;
  for (int p = 0; p < store->parts.count; p++) {
    const struct part *part = &store->parts.at[p];
    struct box box = box_overlap(part->own, group->whole), interior = EMPTY_BOX;
    if (store->rims && needs && !group->tallies)
      interior = box_overlap(box, find_interior(store->domain, part->own, executable->needs, needs));
    for (int a = 0; a < kernel_buffers(launch->kernel); a++) executable->arrays[a] = executable->buffers[a]->memory[p];
    for (int a = kernel_buffers(launch->kernel), i = 0; a < kernel_arrays(launch->kernel); a++)
      executable->arrays[a] = launch->kernel->lookups[i++]->copies[part->workers->processor.slot];
    if (interiors) engine_launch(part->engine, launch, interior);
    else launch_around(part->engine, launch, box, interior);
  }
}

static int count_new_arrays(const struct executable *executable, const struct kernel *kernel) {
  const struct group *group = kernel->group;
  int count = kernel_buffers(kernel) - group->arrays;
  for (const struct group_value *value = group->values.at + group->inputs;
       value < group->values.at + group->values.count; value++)
    count += value->array >= 0 && !executable->targets[value->node];
  return count;
}

static void take_buffers(struct executable *executable, struct store *store, const struct group *group) {
  for (int v = 0; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    if (value->array < 0) continue;
    struct buffer *target = executable->targets[value->node];
    if (v >= group->inputs && target) target->users++;
    if (v >= group->inputs) executable->held[value->node] = target ? target : store_acquire(store);
    executable->buffers[value->array] = executable_buffer(executable, store, value->node);
  }
}

static void fetch_halos(struct executable *executable, struct store *store, const struct group *group) {
  int needs = list_needs(executable, store, group, 0, group->inputs);
  halos_send(store, halos_prepare(store, executable->needs, needs), executable->needs);
  halos_receive(store);
}

void launch_group(struct executable *executable, struct store *store, const struct kernel *kernel, int repeats) {
  const struct group *group = kernel->group;
  struct launch launch = {kernel, executable->arrays, executable->numbers, repeats};
  fetch_halos(executable, store, group);
  store_reserve_idle(store, count_new_arrays(executable, kernel));
  take_buffers(executable, store, group);
  int needs = list_needs(executable, store, group, group->inputs, group->values.count);
  struct route *route = halos_prepare(store, executable->needs, needs);
  /* Nothing fails from here on. */
  for (int a = group->arrays; a < kernel_buffers(kernel); a++) executable->buffers[a] = store_acquire(store);
  launch_parts(executable, store, &launch, needs, false);
  halos_send(store, route, executable->needs);
  if (needs) launch_parts(executable, store, &launch, needs, true);
  for (int a = group->arrays; a < kernel_buffers(kernel); a++) store_release(executable->buffers[a]);
  store_throttle(store);
}

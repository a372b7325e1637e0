/* Takes a plan's actions, on all of a process's parts. */
#include "runtime/arrays/records.h"
#include "runtime/arrays/whole.h"
#include "runtime/device/solving.h"

static const struct kernel *kernel_of(const struct walk *walk, const struct action *action) {
  return &walk->executable->module->kernels[action->group];
}

static struct pool *pool_of(const struct walk *walk, const struct action *action) {
  return store_pool(walk->store, kernel_of(walk, action)->group->placement);
}

/* Those that are held come first, so that loading the others does not let them go. */
static void read_records(const struct walk *walk, const struct action *action) {
  struct executable *executable = walk->executable;
  for (int loads = 0; loads < 2; loads++)
    for (const struct access *write = action->writes.at; write < action->writes.at + action->writes.count; write++) {
      const struct node *record = node_at(walk->store->graph, write->node);
      int position = (int)executable->values[record->args[0]];
      if (executable->held[write->node]) continue;
      struct buffer *buffer = held_record(walk->store, record->slot, position);
      executable->held[write->node] =
          buffer_use(buffer || !loads ? buffer : load_record(walk->store, record->slot, position));
    }
}

/* Sends those of some arrays' halos that are too shallow. */
static void send_halos(const struct walk *walk, const access_list *accesses) {
  struct halo_need *needs = walk->executable->needs;
  int count = 0;
  for (const struct access *access = accesses->at; access < accesses->at + accesses->count; access++) {
    struct buffer *buffer = executable_buffer(walk->executable, access->node);
    if (!box_holds(buffer->halo, access->halo))
      needs[count++] = (struct halo_need){buffer, box_hull(access->halo, buffer->halo)};
  }
  halos_send(walk->store, halos_prepare(walk->store, needs, count), needs);
}

static void receive(const struct walk *walk, const struct action *action) {
  send_halos(walk, &action->writes);
  for (int i = 0; i < action->writes.count; i++)
    halos_receive(walk->store, executable_buffer(walk->executable, action->writes.at[i].node));
}

static void send(const struct walk *walk, const struct action *action) { send_halos(walk, &action->reads); }

static void fill_numbers(const struct walk *walk, const struct group *group) {
  struct executable *executable = walk->executable;
  st_number *number = executable->numbers;
  for (int repeat = 0; repeat < walk->repeats; repeat++) {
    if (repeat)
      evaluate_uniforms(executable, walk->clock + (size_t)repeat * executable->program->steps * CLOCK_ENTRIES);
    for (int i = 0; i < group->uniforms.count; i++) {
      double value = executable->values[group->uniforms.at[i]];
      *number++ = node_at(group->graph, group->uniforms.at[i])->single ? (st_number){.f = (float)value}
                                                                       : (st_number){.d = value};
    }
  }
}

static struct buffer *new_buffer(struct pool *pool) {
  pool_reserve_idle(pool, 1);
  return pool_acquire(pool);
}

/* The array of a value that is read for the last time, if a write may have it. */
static struct buffer *spent_buffer(const struct walk *walk, int node) {
  if (!node || (node_at(walk->store->graph, node)->op == OP_FIELD && !walk->spends_state)) return NULL;
  struct buffer *buffer = executable_buffer(walk->executable, node);
  if (buffer->users > 1 || is_borrowed(buffer)) return NULL;
  buffer->halo = (struct box){{0}, {0}};
  return buffer;
}

static void hold_new_values(const struct walk *walk, const access_list *writes) {
  for (const struct access *write = writes->at; write < writes->at + writes->count; write++) {
    struct buffer *target = walk->executable->targets[write->node];
    if (!target) target = spent_buffer(walk, write->spends);
    walk->executable->held[write->node] = target ? buffer_use(target) : new_buffer(node_pool(walk->store, write->node));
  }
}

/* The interior goes on in its rim's arrays. */
static void take_buffers(const struct walk *walk, const struct action *action) {
  struct executable *executable = walk->executable;
  const struct group *group = kernel_of(walk, action)->group;
  struct buffer **next = executable->buffers;
  int temporaries = kernel_of(walk, action)->needs.temporaries;
  if (action->portion != PORTION_INTERIOR) hold_new_values(walk, &action->writes);
  if (temporaries) pool_reserve_idle(pool_of(walk, action), temporaries);
  for (int i = 0; i < group->inputs; i++) *next++ = executable_buffer(executable, action->reads.at[i].node);
  for (int i = 0; i < group->arrays - group->inputs; i++) *next++ = executable->held[action->writes.at[i].node];
  for (int i = 0; i < temporaries; i++) *next++ = pool_acquire(pool_of(walk, action));
  for (int i = 0; i < group->packed.count; i++) *next++ = executable_buffer(executable, group->packed.at[i].node);
}

/* Launches a slab on each side of the interior, or the whole box if there is none. */
static void launch_around(const struct part *part, const struct launch *launch, struct box box, struct box interior) {
  if (box_is_empty(&interior)) engine_launch(part, launch, box);
  for (int axis = AXES - 1; axis >= 0 && !box_is_empty(&interior); axis--) {
    engine_launch(part, launch, box_clip(box, axis, -UNBOUNDED, interior.lo[axis] - 1));
    engine_launch(part, launch, box_clip(box, axis, interior.hi[axis] + 1, UNBOUNDED));
    box = box_clip(box, axis, interior.lo[axis], interior.hi[axis]);
  }
}

/* Repeats write their inputs too. */
static void launch_on_part(const struct walk *walk, const struct action *action, int p) {
  struct executable *executable = walk->executable;
  const struct kernel *kernel = kernel_of(walk, action);
  const struct part *part = &pool_of(walk, action)->parts.at[p];
  struct launch launch = {kernel,
                          executable->codelets[action->group],
                          executable->arrays,
                          walk->repeats > 1 ? 0 : kernel->group->inputs,
                          executable->numbers,
                          walk->repeats,
                          data_for_launch(executable, walk->store, action->group),
                          kernel->group->other ? &store_pool(walk->store, kernel->group->other)->parts.at[p] : NULL};
  struct box box = box_overlap(part->own, kernel->group->whole), interior = EMPTY_BOX;
  if (action->portion != PORTION_ALL)
    interior = box_overlap(box, action_interior(action, kernel->group->grid, part->own));
  for (int a = 0; a < kernel_buffers(kernel); a++) executable->arrays[a] = executable->buffers[a]->arrays[p];
  if (action->portion == PORTION_INTERIOR) engine_launch(part, &launch, interior);
  else launch_around(part, &launch, box, interior);
}

/* After an even number of repeats, each result is back in the array that its field began in. */
static void swap_back(const struct walk *walk, const struct group *group) {
  for (int v = group->inputs; v < group->values.count; v++)
    if (group->values.at[v].array >= 0)
      buffers_trade(walk->executable->buffers[group->values.at[v].array],
                    walk->executable->buffers[group_replaced_input(group, v)]);
}

static void launch(const struct walk *walk, const struct action *action) {
  const struct kernel *kernel = kernel_of(walk, action);
  if (walk->store->series_count) place_amounts(walk->store, &kernel->group->uniforms, walk->executable->values);
  fill_numbers(walk, kernel->group);
  take_buffers(walk, action);
  for (int p = 0; p < pool_of(walk, action)->parts.count; p++) launch_on_part(walk, action, p);
  if (walk->repeats % 2 == 0) swap_back(walk, kernel->group);
  for (int i = 0; i < kernel->needs.temporaries; i++)
    store_release(walk->executable->buffers[kernel->group->arrays + i]);
  if (action->portion == PORTION_RIM) return;
  read_ahead(walk->store);
  store_throttle(walk->store);
}

static void reduce(const struct walk *walk, const struct action *action) {
  struct executable *executable = walk->executable;
  const struct kernel *kernel = kernel_of(walk, action);
  const struct group *group = kernel->group;
  if (executable->ignores_sums) return;
  const st_word *tallies = group->tallies ? store_tallies(walk->store, kernel) : NULL;
  for (const struct group_value *value = group->values.at; value < group->values.at + group->values.count; value++) {
    if (value->tally < 0) continue;
    const st_word *tally = tallies + (size_t)value->tally * ST_TALLY_WORDS;
    executable->values[value->node] =
        node_at(group->graph, value->node)->op == OP_SUM ? tally_sum(tally) : tally_largest(tally);
  }
  read_probes(executable, walk->store, &action->writes);
  evaluate_uniforms(executable, walk->clock);
}

static void fold(const struct walk *walk, const struct action *action) {
  struct executable *executable = walk->executable;
  const struct group *group = kernel_of(walk, action)->group;
  int terms = action->reads.at->node, result = action->writes.at->node;
  hold_new_values(walk, &action->writes);
  store_fold(walk->store, executable->scratch, result, group->values.at[group_find_value(group, terms)].box,
             executable->held[terms], executable->held[result]);
  arena_clear(executable->scratch);
}

static void solve(const struct walk *walk, const struct action *action) {
  struct executable *executable = walk->executable;
  const struct graph *graph = walk->store->graph;
  const struct node *first = node_at(graph, action->writes.at->node);
  const struct linear_system *system = system_of(graph, first);
  double *values = NEW(executable->scratch, double, system->operands.count);
  struct buffer **operands = NEW(executable->scratch, struct buffer *, system->operands.count),
                **solutions = NEW(executable->scratch, struct buffer *, system->count);
  for (const struct node *link = node_at(graph, first->args[0]); link->op; link = node_at(graph, link->args[1])) {
    values[link->slot] = executable->values[link->args[0]];
    operands[link->slot] = executable_buffer(executable, link->args[0]);
  }
  solve_system(executable->executor, first->system, values, operands, solutions);
  for (const struct access *write = action->writes.at; write < action->writes.at + action->writes.count; write++)
    executable->held[write->node] = buffer_use(solutions[node_at(graph, write->node)->slot]);
  for (int u = 0; u < system->count; u++) store_release(solutions[u]);
  arena_clear(executable->scratch);
}

static void share(const struct walk *walk, const struct action *action) {
  for (int i = 0; i < action->reads.count; i++, arena_clear(walk->executable->scratch))
    share_copies(walk->executable->scratch, walk->store, walk->executable->held[action->reads.at[i].node]);
}

static void release(const struct walk *walk, const struct action *action) {
  for (int i = 0; i < action->reads.count; i++) executable_let_go(walk->executable, action->reads.at[i].node);
}

void take_actions(const struct walk *walk) {
  static void (*const take[])(const struct walk *, const struct action *) = {
      [ACTION_READ] = read_records, [ACTION_RECEIVE] = receive, [ACTION_LAUNCH] = launch,
      [ACTION_SEND] = send,         [ACTION_REDUCE] = reduce,   [ACTION_FOLD] = fold,
      [ACTION_SOLVE] = solve,       [ACTION_SHARE] = share,     [ACTION_RELEASE] = release};
  const action_list *actions = &walk->executable->actions;
  for (int i = 0; i < actions->count; i++) take[actions->at[i].kind](walk, &actions->at[i]);
}

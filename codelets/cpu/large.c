/* A kernel that is too large for one function. Its passes' arithmetic goes into functions of a slice each, which take a
 * run of points in turn, and values that are alike are loaded and delivered by one loop. */
#include "codelets/cpu/emit.h"
#include "scheduler/passes/slices.h"

#include <string.h>

enum { MOST_INSTRUCTIONS = 2500, MOST_VALUES = 160, MOST_TALLIES = 12, MOST_SPREADS = 24, SLICE_LENGTH = 200 };

/* In points; and the room for carried results, which should stay in the first cache. */
enum { LONGEST_RUN = 512, CARRIED_BYTES = 16 << 10 };

/* The host's function is called for a whole row at once. */
bool is_large_kernel(const struct group *group) {
  int instructions = 0, spreads = 0;
  for (int p = 0; p < group->count; p++) {
    if (group->passes[p].calls) return false;
    instructions += group->passes[p].plain.code.count;
    spreads = GREATER(spreads, group->passes[p].spreads);
  }
  return instructions > MOST_INSTRUCTIONS || group->values.count > MOST_VALUES || group->tallies > MOST_TALLIES ||
         spreads > MOST_SPREADS;
}

/* The point of a plain ODE system, 0, is the first of its vector. */
static bool is_one_point(const struct group *group) { return !group->grid->dimensions; }

/* A slice, made to look like the kernel's only pass. */
struct slice_emitter {
  struct cpu_emitter cpu; /* first, since reads take a site's context for one */
  struct emitter emitter;
  struct group group;
  struct pass pass;
  const struct slice *slice;
  int first_product, run;
};

static const char *carried_element(const struct slice_emitter *own, int place, bool single) {
  return format(own->cpu.arena, "%s[%d]", single ? "carried_floats" : "carried", place * own->run * (single ? 2 : 1));
}

static const char *read_in_slice(const struct site *site, int value, const struct instruction *read,
                                 const char *const at[AXES]) {
  return is_carried(read) ? carried_element(site->context, read->table, read->single)
                          : read_on_cpu(site, value, read, at);
}

/* The slice's first product whose ring is like this one's. The same pointer reaches both. */
static int first_like(const struct slice_emitter *own, int value) {
  const struct group_value *values = own->group.values.at;
  for (const int *target = own->slice->targets.at;; target++) {
    int other = own->first_product + *target;
    if (*target >= 0 && have_like_rings(&own->cpu, other, value) &&
        (values[other].tally < 0) == (values[value].tally < 0))
      return other;
  }
}

static const char *product_element(const struct slice_emitter *own, int value) {
  const struct ring *rings = own->cpu.tiling.rings;
  int first = first_like(own, value),
      size = own->group.values.at[value].tally < 0 ? group_element_size(&own->group) : (int)sizeof(double);
  return format(own->cpu.arena, "%s[%" PRId64 "]", value_name(&own->emitter, first, "point"),
                (rings[value].offset - rings[first].offset) / size);
}

/* Before the loop, or within it. There every pointer is moved to the point, since the compiler is much quicker over
 * constant subscripts. */
static void emit_product_pointers(const struct slice_emitter *own, bool in_loop) {
  for (int i = 0; i < own->slice->targets.count; i++) {
    int value = own->first_product + own->slice->targets.at[i];
    if (own->slice->targets.at[i] < 0 || first_like(own, value) != value) continue;
    const char *type = own->group.values.at[value].tally < 0 ? "real" : "double",
               *row = value_name(&own->emitter, value, "row");
    if (in_loop) {
      text_line(own->cpu.text, "%s *const %s = %s + n;", type, value_name(&own->emitter, value, "point"), row);
      continue;
    }
    emit_ring_pointer(&own->cpu, value, "");
    text_line(own->cpu.text, "%s *const %s = &%s;", type, row,
              ring_element(&own->cpu, value, (const char *[]){"start", "y", "z"}));
  }
}

static void deliver_from_slice(const struct site *site, int result, const char *value) {
  const struct slice_emitter *own = site->context;
  const struct body *body = &own->slice->body;
  int target = own->slice->targets.at[result];
  text_line(own->cpu.text, "%s = %s;",
            target < 0 ? carried_element(own, -1 - target, body->code.at[body->results[result]].single)
                       : product_element(own, own->first_product + target),
            value);
}

/* Declares what the slice reads, and notes its taps. */
static void emit_operands(struct slice_emitter *own, int guards) {
  struct arena *arena = own->cpu.arena;
  const struct body *body = &own->slice->body;
  int_list values = {0};
  for (const struct instruction *read = body->code.at + 1; read < body->code.at + body->code.count; read++) {
    if (read->op == OP_PARAMETER)
      emit_uniform(&own->emitter, "numbers", int_list_find(&own->group.uniforms, read->node));
    if ((read->op != OP_FIELD && !op_reads_around(read->op)) || group_find_value(&own->group, read->node) < 0) continue;
    bool by_slot = is_read_by_slot(guards, read);
    if (by_slot)
      APPEND(arena, own->pass.taps, (struct tap){read->node, .reach = instruction_reach(own->group.graph, read)});
    if (!by_slot || opens_slot(&own->cpu, 0, own->pass.taps.count - 1))
      int_list_add(arena, &values, group_find_value(&own->group, read->node));
  }
  for (int i = 0; i < values.count; i++) {
    if (own->cpu.tiling.rings[values.at[i]].slots) emit_ring_pointer(&own->cpu, values.at[i], "");
    else emit_cpu_array(&own->emitter, &own->group.values.at[values.at[i]]);
  }
}

static void emit_surroundings(const struct slice_emitter *own) {
  struct text *text = own->cpu.text;
  text_line(text, "void *const *const arrays = run->arrays;");
  text_line(text, "const st_launch *const call = run->call;");
  text_line(text, "char *const scratch = run->scratch, *const places = run->carried;");
  text_line(text, "const idx start = run->start, length = run->length, x0 = run->x0;");
  for (int axis = 1; axis < own->emitter.grid->dimensions; axis++)
    text_line(text, "const idx %c = run->%c, %c0 = run->%c0;", axis_letter(axis), axis_letter(axis), axis_letter(axis),
              axis_letter(axis));
  emit_cpu_surroundings(&own->emitter);
}

static int open_points(const struct slice_emitter *own, int guards, bool in_vectors) {
  if (in_vectors && !is_one_point(&own->group)) return open_vectors(&own->cpu, 0, guards);
  text_line(own->cpu.text, "for (long n = 0; n < %s; n++) {", is_one_point(&own->group) ? "1" : "length");
  text_line(own->cpu.text, "const idx x = start + (idx)n;");
  return 1;
}

static void emit_slice(struct slice_emitter *own, struct site site, bool in_vectors) {
  site.emitter = &own->emitter;
  site.context = own;
  site.pass = 0;
  site.read = read_in_slice;
  site.deliver = deliver_from_slice;
  site.delivers_always = true;
  emit_surroundings(own);
  emit_operands(own, site.guards);
  if (in_vectors) emit_spread_rows(&site, "0", "length");
  emit_product_pointers(own, false);
  emit_slot_pointers(&own->cpu, 0);
  if (!site.guards) emit_sums(&own->cpu, 0);
  int loops = open_points(own, site.guards, in_vectors);
  text_line(own->cpu.text, "double *const carried = (double *)places + n;");
  text_line(own->cpu.text, "float *const carried_floats = (float *)places + n;");
  for (int t = 0; t < own->pass.taps.count; t++)
    if (opens_slot(&own->cpu, 0, t)) text_line(own->cpu.text, "const real *const at%d = slot%d + n;", t, t);
  emit_product_pointers(own, true);
  emit_body(&site);
  while (loops--) text_line(own->cpu.text, "}");
}

/* Returns the function's name. */
static const char *add_function(struct cpu_emitter *cpu, const struct site *site, const struct slice *slice, int run,
                                bool in_vectors) {
  const char *name = format(cpu->arena, "%s_slice_%d", cpu->emitter->kernel->name, ++cpu->large->slices);
  struct slice_emitter own = {
      *cpu, *cpu->emitter, *cpu->group, cpu->group->passes[site->pass], slice, cpu->group->first_product[site->pass],
      run};
  own.pass.plain = own.pass.guarded = slice->body;
  own.pass.products.count = slice->targets.count;
  memset(&own.pass.taps, 0, sizeof own.pass.taps);
  own.group.passes = &own.pass;
  own.group.need += site->pass;
  own.cpu.emitter = &own.emitter;
  own.cpu.group = own.emitter.group = &own.group;
  own.cpu.text = own.emitter.text = &cpu->large->functions;
  own.cpu.arena = own.emitter.arena = own.emitter.names.arena = arena_child(cpu->arena);
  text_line(own.cpu.text, "ST_%sSLICE void %s(const st_run *run) {", in_vectors ? "" : "EDGE_", name);
  emit_slice(&own, *site, in_vectors);
  text_line(own.cpu.text, "}");
  arena_clear(own.cpu.arena);
  return name;
}

void emit_slices(struct cpu_emitter *cpu, const struct site *site, bool in_vectors) {
  static const char *const rows[AXES + 1] = {"", "", ", y0, y", ", y0, y, z0, z"};
  const struct pass *pass = &cpu->group->passes[site->pass];
  struct slicing slicing =
      slice_body(cpu->arena, site->guards ? &pass->guarded : &pass->plain, pass->products.count, SLICE_LENGTH);
  int run = is_one_point(cpu->group) ? 1 : LONGEST_RUN;
  while (run > CPU_TILE_STEP && sizeof(double) * slicing.places * run > CARRIED_BYTES) run /= 2;
  cpu->large->carried = GREATER(cpu->large->carried, (int64_t)slicing.places * run);
  text_line(cpu->text, "for (idx done = 0; done < %s; done += %d) {", is_one_point(cpu->group) ? "1" : "length", run);
  text_line(cpu->text,
            "const st_run run = {arrays, call, scratch, carried, start + done, st_least(length - done, %d), x0%s};",
            run, rows[cpu->emitter->grid->dimensions]);
  for (int s = 0; s < slicing.slices.count; s++)
    text_line(cpu->text, "%s(&run);", add_function(cpu, site, &slicing.slices.at[s], run, in_vectors));
  text_line(cpu->text, "}");
}

static bool are_alike(const struct cpu_emitter *cpu, int a, int b) {
  const struct group_value *first = &cpu->group->values.at[a], *second = &cpu->group->values.at[b];
  if (!have_like_rings(cpu, a, b)) return false;
  if (first->pass < 0)
    return cpu->tiling.flow.values[a].lag == cpu->tiling.flow.values[b].lag &&
           !memcmp(&first->need, &second->need, sizeof first->need);
  return (first->tally < 0) == (second->tally < 0) && is_sum(cpu->group, first) == is_sum(cpu->group, second) &&
         !memcmp(&first->box, &second->box, sizeof first->box);
}

/* Within the loop, the first one's names stand for each in turn. */
static void open_alike(const struct cpu_emitter *cpu, const int_list *alike) {
  const struct group_value *first = &cpu->group->values.at[alike->at[0]];
  const char *type = first->tally < 0 ? "real" : "double";
  struct text table = text_new(cpu->arena);
  for (int i = 0; i < alike->count; i++) {
    const struct group_value *value = &cpu->group->values.at[alike->at[i]];
    text_print(&table, "%s{%d, %" PRId64 "},", i % 8 ? " " : "\n        ",
               value->tally < 0 ? value->array : (value->tally - first->tally) * ST_TALLY_WORDS,
               cpu->tiling.rings[alike->at[i]].offset);
  }
  text_line(cpu->text, "for (int k = 0; k < %d; k++) {", alike->count);
  text_line(cpu->text, "static const int places[][2] = {%s};", table.chars);
  if (first->tally < 0)
    text_line(cpu->text, "real *const %s = arrays[places[k][0]];", array_name(cpu->emitter, first->array));
  else text_line(cpu->text, "unsigned long *const tallies = all_tallies + places[k][0];");
  text_line(cpu->text, "%s *const %s = (%s *)&scratch[places[k][1]] + %" PRId64 ";", type,
            value_name(cpu->emitter, alike->at[0], "ring"), type, cpu->tiling.margin);
}

void emit_for_values(const struct cpu_emitter *cpu, int_list values, void (*emit)(const struct cpu_emitter *, int)) {
  for (int i = 0; i < values.count && !cpu->large; i++) emit(cpu, values.at[i]);
  while (values.count && cpu->large) {
    int_list alike = {0};
    int first = values.at[0], left = 0;
    APPEND(cpu->arena, alike, first);
    for (int i = 1; i < values.count; i++) {
      if (are_alike(cpu, first, values.at[i])) APPEND(cpu->arena, alike, values.at[i]);
      else values.at[left++] = values.at[i];
    }
    values.count = left;
    open_alike(cpu, &alike);
    emit(cpu, first);
    text_line(cpu->text, "}");
  }
}

void emit_large_kernel(struct cpu_emitter *cpu, void (*emit_tiles)(struct cpu_emitter *cpu)) {
  struct emitter *emitter = cpu->emitter;
  struct text *whole = emitter->text, tiles = text_new(cpu->arena);
  struct large_kernel large = {.functions = text_new(cpu->arena)};
  tiles.depth = 1;
  cpu->large = &large;
  cpu->text = emitter->text = &tiles;
  emit_tiles(cpu);
  cpu->large = NULL;
  cpu->text = emitter->text = whole;
  text_append(whole, large.functions.chars, large.functions.length);
  emit_cpu_signature(emitter);
  emit_origin(emitter, "call->");
  emit_shared_pointers(emitter);
  if (cpu->group->tallies) text_line(whole, "unsigned long *const all_tallies = tallies;");
  text_line(whole, "void *const carried = aligned_alloc(%d, %" PRId64 ");", CACHE_LINE,
            round_up(large.carried * (int64_t)sizeof(double) + 1, CACHE_LINE));
  text_line(whole, "if (!carried) return 1;");
  text_append(whole, tiles.chars, tiles.length);
  text_line(whole, "free(carried);");
  text_line(whole, "return 0;");
  text_line(whole, "}");
}

/* The sweep through tables, for cores and GPUs alike. A thread, or an iteration of a loop, takes one column of cells,
 * at `place`, from level z0 to z1. */
#include "codelets/cpu/emit.h"
#include "codelets/emit/data.h"
#include "codelets/gpu/frame.h"
#include "codelets/strategies/sweep_table.h"
#include "scheduler/strategies/table_sweeps.h"

struct table_emitter {
  struct emitter *emitter;
  struct arena *arena;
  struct text *text;
  const struct group *group;
  const struct table_form *form;
  link_list links, stored;
  int width, lanes; /* of a compressed row; and columns side by side */
  bool gpu, levels;
};

static const char *follow(const struct table_emitter *table, struct link link, const char *from) {
  return format(table->arena, "st_follow(links, PITCH, %d, %d, %s)", table->width, 1 + link_find(&table->stored, link),
                from);
}

/* Where a neighbour lies within a level of an array. */
static const char *look_up(const struct table_emitter *table, struct link link) {
  const char *place = table->group->shape.own[CHASE] ? "place" : follow(table, link, "place");
  while (table->group->shape.own[CHASE] && (link.x || link.y)) place = follow(table, take_step(&link), place);
  return format(table->arena, "IN_LEVEL(%s)", place);
}

/* Mirrors are too rare to have columns, and are found by their position. */
static const char *within_level(const struct table_emitter *table, const struct instruction *read,
                                const char *const at[AXES]) {
  struct box reach = instruction_reach(table->group->graph, read);
  struct link link;
  int known = link_of(read, &link) ? link_find(&table->links, link) : -1;
  if (known >= 0)
    return table->form->indices == INDICES_AT_EACH_READ ? look_up(table, link) : format(table->arena, "near%d", known);
  return leaves_column(&reach) ? format(table->arena, "PLACE_AT(%s, %s)", at[0], at[1]) : "IN_LEVEL(place)";
}

static const char *read_column(const struct site *site, int value, const struct instruction *read,
                               const char *const at[AXES]) {
  const struct table_emitter *table = site->context;
  struct box reach = instruction_reach(table->group->graph, read);
  if (!table->levels)
    return format(table->arena, "%s[%s]", array_name(table->emitter, value), within_level(table, read, at));
  const char *level =
      site->guards ? axis_offset(site->emitter, 2, at[2], &reach) : format(table->arena, "IN_Z(%s)", at[2]);
  return format(table->arena, "%s[%s + %s]", array_name(table->emitter, value), level, within_level(table, read, at));
}

static void emit_flush(const struct table_emitter *table) {
  const struct group *group = table->group;
  for (const struct group_value *value = group->values.at; value < group->values.at + group->values.count; value++)
    if (value->tally >= 0)
      text_line(table->text, "st_tally_%s(&tallies[%d], terms[%d], waiting);", is_sum(group, value) ? "sum" : "largest",
                value->tally * ST_TALLY_WORDS, value->tally);
  text_line(table->text, "waiting = 0;");
}

static void emit_point(struct table_emitter *table, int guards) {
  const struct group *group = table->group;
  struct site site = {table->emitter, {"x", "y", "z"}, 0, guards, read_column, .context = table};
  text_line(table->text, "const idx x = X_OF(place), y = Y_OF(place);");
  const char **products = emit_body(&site);
  for (int v = group->inputs; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    const char *product = products[v - group->inputs];
    const char *element = format(table->arena, "%s[%sIN_LEVEL(place)]", array_name(table->emitter, value->array),
                                 table->levels ? "IN_Z(z) + " : "");
    if (table->gpu) emit_gpu_product(&site, v, element, product, "");
    else if (is_probe(group, value)) emit_probe(&site, value, product, "");
    else if (value->tally < 0) text_line(table->text, "%s = %s;", element, product);
    else text_line(table->text, "terms[%d][waiting] = %s;", value->tally, reduction_term(&site, value, product, ""));
  }
  if (table->gpu || !group->tallies) return;
  text_line(table->text, "if (++waiting == %d) {", GATHERED_TERMS);
  emit_flush(table);
  text_line(table->text, "}");
}

/* The levels that feel no wall have a loop of their own, with no tests in it. */
static void emit_levels(struct table_emitter *table) {
  struct box clear = untested_box(table->emitter, 0);
  const char *plain =
      has_side_walls(table->group) ? format(table->arena, "!st_entry(links, PITCH, %d, 0, place)", table->width) : "";
  if (*plain) text_line(table->text, "const int clear_of_walls = %s;", plain);
  plain = and_within(table->arena, *plain ? "clear_of_walls" : "", "z", "z", &clear, 2);
  emit_pass_comment(table->emitter, 0);
  text_line(table->text, "for (idx z = z0; z <= z1; z++) {");
  if (!box_is_empty(&table->group->interior)) {
    text_line(table->text, "if (%s) {", or_true(plain));
    text_line(table->text, "const idx end = %s;",
              clear.hi[2] < UNBOUNDED / 2 ? format(table->arena, "st_least(z1, %" PRId64 ")", clear.hi[2]) : "z1");
    if (table->gpu) text_line(table->text, "_Pragma(\"unroll %d\")", GREATER(table->group->shape.unroll, 1));
    text_line(table->text, "for (; z <= end; z++) {");
    emit_point(table, 0);
    text_line(table->text, "}");
    text_line(table->text, "if (z > z1) break;");
    text_line(table->text, "}");
  }
  if (*plain || box_is_empty(&table->group->interior)) emit_point(table, ALL_AXES);
  text_line(table->text, "}");
}

static void emit_column(struct table_emitter *table) {
  for (int i = 0; i < table->links.count && table->form->indices != INDICES_AT_EACH_READ; i++)
    text_line(table->text, "const int near%d = %s;", i,
              table->form->indices == INDICES_SHARED
                  ? format(table->arena, "indices[%s]", plus(table->arena, "lane", (int64_t)i * table->lanes))
                  : look_up(table, table->links.at[i]));
  text_line(table->text, "const idx z1 = %s;",
            table_levels(table->group) == 1
                ? "z0"
                : format(table->arena, "st_least(z0 + %" PRId64 ", top)", table_levels(table->group) - 1));
  emit_levels(table);
}

static void emit_sharing(const struct table_emitter *table, const char *opening) {
  text_line(table->text, "%s {", opening);
  for (int i = 0; i < table->links.count; i++)
    text_line(table->text, "indices[%s] = %s;", plus(table->arena, "lane", (int64_t)i * table->lanes),
              look_up(table, table->links.at[i]));
  text_line(table->text, "}");
}

/* A launch's box stands for the places that its points would have in the order of rows. */
static void emit_range(const struct table_emitter *table, const char *launch) {
  text_line(table->text, "const int from = SPOT(%slo[0], %slo[1]), to = SPOT(%shi[0], %shi[1]);", launch, launch,
            launch, launch);
  text_line(table->text, "const idx bottom = (idx)%slo[2], top = (idx)%shi[2];", launch, launch);
}

static void emit_for_gpu(struct table_emitter *table) {
  const struct cover *cover = &table->emitter->kernel->needs.cover;
  bool shares = table->form->indices == INDICES_SHARED && table->links.count;
  emit_gpu_opening(table->emitter);
  if (shares)
    text_line(table->text, "ST_SHARED(shared, %" PRId64 ");\n  ST_LOCAL int *const indices = (ST_LOCAL int *)shared;",
              shared_elements_of(table->emitter));
  emit_uniforms(table->emitter, "call.numbers[0]");
  emit_range(table, "call.launch.");
  text_line(table->text, "const unsigned across = %s;",
            cover->across ? format(table->arena, "%" PRId64, cover->across)
                          : format(table->arena, "(to - from) / %d + 1", table->lanes));
  text_line(table->text, "const int lane = ST_THREAD %% %d, layer = ST_THREAD / %d;", table->lanes, table->lanes);
  if (table->group->tallies)
    text_line(table->text,
              "for (unsigned tile = ST_GROUP; tile < across * ((top - bottom) / %" PRId64
              " + 1); tile += call.launch.groups) {",
              cover->core[2]);
  else text_line(table->text, "const unsigned tile = ST_GROUP;");
  text_line(table->text, "const int place = from + tile %% across * %d + lane;", table->lanes);
  text_line(table->text, "const idx z0 = %s;",
            folded(table->arena, "bottom + (idx)(tile / across) * %" PRId64 " + layer * %" PRId64, cover->core[2],
                   table_levels(table->group)));
  if (shares) emit_sharing(table, "if (!layer && place <= to)");
  if (shares) text_line(table->text, "st_barrier();");
  text_line(table->text, "if (place <= to && z0 <= top) {");
  emit_column(table);
  text_line(table->text, "}");
  if (shares && table->group->tallies) text_line(table->text, "st_barrier();");
  if (table->group->tallies) text_line(table->text, "}");
  emit_gpu_closing(table->emitter);
}

static void emit_for_cpu(struct table_emitter *table) {
  const struct group *group = table->group;
  const char *lanes =
      format(table->arena, "for (int lane = 0, place = run; lane < %d && place <= to; lane++, place++)", table->lanes);
  emit_cpu_opening(table->emitter);
  for (int v = 0; v < group->values.count; v++) emit_cpu_array(table->emitter, &group->values.at[v]);
  emit_range(table, "call->");
  if (group->tallies)
    text_line(table->text, "double (*const terms)[%d] = (void *)scratch;\n  int waiting = 0;", GATHERED_TERMS);

  if (table->form->indices == INDICES_SHARED)
    text_line(table->text, "int *const indices = (int *)(scratch + %zu);", gathered_bytes(group));

  text_line(table->text, "for (int run = from; run <= to; run += %d) {", table->lanes);
  if (table->form->indices == INDICES_SHARED) emit_sharing(table, lanes);
  text_line(table->text, "for (idx z0 = bottom; z0 <= top; z0 += %" PRId64 ") %s {", table_levels(group), lanes);
  emit_column(table);
  text_line(table->text, "}");
  text_line(table->text, "}");
  if (group->tallies) emit_flush(table);
  text_line(table->text, "return 0;");
  text_line(table->text, "}");
}

static void emit_table_sweep(struct emitter *emitter) {
  const struct group *group = emitter->group;
  struct table_emitter table = {emitter,
                                emitter->arena,
                                emitter->text,
                                group,
                                table_form(group),
                                links_followed(emitter->arena, group, 0, 1, false),
                                links_stored(emitter->arena, group),
                                .gpu = group->machine->gpu,
                                .levels = emitter->grid->dimensions == AXES};
  table.width = group->shape.own[COMPRESS] ? table.stored.count + 1 : 0;
  table.lanes = table.gpu ? group->shape.threads[0] : group->shape.cells[0];

  if (table.gpu) emit_for_gpu(&table);
  else emit_for_cpu(&table);
}

static const char *tabulate(struct arena *scratch, struct lookups *lookups, struct kernel *kernel) {
  const struct group *group = kernel->group;
  if (links_followed(scratch, group, 0, 1, false).count || has_side_walls(group))
    kernel->lookups[LOOKUP_LINKS] = sweep_table(lookups, group);
  return NULL;
}

const struct generator table_generator = {.emit = emit_table_sweep, .tabulate = tabulate};

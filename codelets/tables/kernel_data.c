/* A table or a profile is its numbers. Any other item is one word, which says where its index is. An index has:
 *
 *   the first cell and the size of the footprint's box, where a probe's samples go, and where a source's amounts are;
 *   for each row of that box, where its segments are, or 0 if it has no entry;
 *   for each 32 cells of the other rows, a segment: the number of its first entry, above a bit for each cell;
 *   a source's amounts, by entry. */
#include "codelets/tables/kernel_data.h"

#include "codelets/reference/interpreter.h"

#include <string.h>

enum { FIRST = 0, SIZE = 3, SAMPLES = 6, AMOUNTS, ROWS, SEGMENT = 32 };

struct item_key {
  int op, what, location;
};

/* Fused steps and a method's stages share their items. */
static struct item_key key_of(const struct stages *stages, int id) {
  const struct graph *graph = stages->program->graph;
  const struct node *node = node_at(graph, id);
  if (stages->profiles[id]) return (struct item_key){OP_PROFILE, id, 0};
  if (node->op == OP_TABLE || node->op == OP_ROW) return (struct item_key){OP_TABLE, node->data, 0};
  if (node->op == OP_SPREAD) return (struct item_key){OP_SPREAD, node->args[0], spread_location(graph, node)};
  return (struct item_key){OP_PROBE, is_for_receivers(node) ? node->args[2] : id, node->location};
}

int data_item(const struct data_items *items, const struct stages *stages, int node) {
  struct item_key key = key_of(stages, node);
  return table_get(&items->numbers, &key, sizeof key);
}

typedef void use_visitor(void *context, int node, const struct view *view);

static void visit_uses(const struct group *group, use_visitor *visit, void *context) {
  for (const struct pass *pass = group->passes; pass < group->passes + group->count; pass++) {
    for (int form = 0; form < 2; form++) {
      const struct body *body = form ? &pass->guarded : &pass->plain;
      for (const struct instruction *use = body->code.at; use < body->code.at + body->code.count; use++)
        if (use->op == OP_TABLE || use->op == OP_ROW || use->op == OP_PROFILE || use->op == OP_SPREAD)
          visit(context, use->node, &use->view);
    }
    for (int i = 0; i < pass->products.count; i++)
      if (node_at(group->graph, pass->products.at[i].node)->op == OP_PROBE)
        visit(context, pass->products.at[i].node, &(struct view){.scale = {1, 1, 1}});
  }
}

/* -1 for an item that has no points. */
static int kind_of(const struct graph *graph, int node) {
  enum op op = node_at(graph, node)->op;
  return op == OP_SPREAD ? ST_SOURCES : op == OP_PROBE ? ST_PROBES : -1;
}

static int64_t item_words(const struct stages *stages, int id) {
  const struct node *node = node_at(stages->program->graph, id);
  if (stages->profiles[id])
    return ceil_divide(box_volume(stages->profiles[id]) + 2L * PROFILE_MARGIN, 1 + node->single);
  if (key_of(stages, id).op != OP_TABLE) return 1;
  return (int64_t)data_of(stages->program->graph, node)->columns * data_of(stages->program->graph, node)->rows;
}

struct survey {
  const struct stages *stages;
  struct data_items *items;
  struct data_uses uses;
};

static void note_item(void *context, int node, const struct view *view) {
  struct survey *survey = context;
  struct data_items *items = survey->items;
  struct item_key key = key_of(survey->stages, node);
  int kind = kind_of(survey->stages->program->graph, node);
  (void)view;
  survey->uses.any = true;
  if (kind >= 0) survey->uses.points[kind] = true;
  if (table_get(&items->numbers, &key, sizeof key) >= 0) return;
  table_put(&items->numbers, &key, sizeof key, items->nodes.count);
  APPEND(items->numbers.arena, items->nodes, node);
  APPEND(items->numbers.arena, items->starts, items->words);
  items->words += item_words(survey->stages, node);
}

struct data_uses note_data_items(struct data_items *items, const struct group *group) {
  struct survey survey = {.stages = group->stages, items};
  visit_uses(group, note_item, &survey);
  return survey.uses;
}

static int64_t row_of(const struct footprint *footprint, int entry) {
  const struct box *box = &footprint->box;
  return (footprint->cells[entry][2] - box->lo[2]) * box_size(box, 1) + footprint->cells[entry][1] - box->lo[1];
}

static void append_index(struct arena *scratch, struct text *words, const struct footprint *footprint, int64_t samples,
                         bool has_amounts) {
  const struct box *box = &footprint->box;
  int64_t width = ceil_divide(box_size(box, 0), SEGMENT), end = ROWS + box_size(box, 1) * box_size(box, 2), rows = 0;
  for (int entry = 0; entry < footprint->count; entry++)
    rows += !entry || row_of(footprint, entry) != row_of(footprint, entry - 1);
  int64_t *index = NEW(scratch, int64_t, end + rows * width);
  for (int axis = 0; axis < AXES; axis++) index[FIRST + axis] = box->lo[axis], index[SIZE + axis] = box_size(box, axis);
  for (int entry = 0; entry < footprint->count; entry++) {
    int64_t *row = &index[ROWS + row_of(footprint, entry)], i = footprint->cells[entry][0] - box->lo[0];
    if (!*row) *row = end, end += width;
    int64_t *segment = &index[*row + i / SEGMENT];
    *segment = (*segment ? *segment : (int64_t)entry << SEGMENT) | (int64_t)1 << i % SEGMENT;
  }
  index[SAMPLES] = samples;
  index[AMOUNTS] = end;
  text_append(words, (const char *)index, end * sizeof *index);
  if (!has_amounts) return;
  double *amounts = NEW(scratch, double, footprint->count);
  spread_amounts(footprint, NULL, amounts);
  text_append(words, (const char *)amounts, footprint->count * sizeof *amounts);
}

static struct footprint find_footprint(struct arena *arena, const struct graph *graph, int id,
                                       const int_list *readers) {
  const struct node *node = node_at(graph, id);
  if (node->op == OP_SPREAD) return source_footprint(arena, graph, node->args[0], spread_location(graph, node));
  return is_for_receivers(node) ? probe_footprint(arena, graph, node->args[2], node->location)
                                : readers_footprint(arena, graph, id, readers[id]);
}

struct nearness {
  const struct stages *stages;
  const struct data_items *items;
  const struct footprint *footprints;
  struct box *near;
};

/* A mirror's image counts as anywhere. */
static void note_nearness(void *context, int node, const struct view *view) {
  const struct nearness *nearness = context;
  const struct grid *grid = &nearness->stages->program->graph->domain;
  int kind = kind_of(nearness->stages->program->graph, node);
  if (kind < 0) return;
  struct box box = nearness->footprints[data_item(nearness->items, nearness->stages, node)].box;
  for (int axis = 0; axis < AXES; axis++) {
    bool is_shift = view->scale[axis] == 1;
    box.lo[axis] = is_shift ? box.lo[axis] - view->offset[axis] : grid->periodic[axis] ? 0 : -UNBOUNDED;
    box.hi[axis] = is_shift ? box.hi[axis] - view->offset[axis] : grid->periodic[axis] ? grid->cells[axis] : UNBOUNDED;
  }
  nearness->near[kind] = box_hull(nearness->near[kind], box);
}

static void write_profiles(struct arena *scratch, const struct stages *stages, const struct data_items *items,
                           int64_t *words) {
  struct program lines = {.graph = stages->program->graph};
  for (const int *id = items->nodes.at; id < items->nodes.at + items->nodes.count; id++)
    if (stages->profiles[*id]) APPEND(scratch, lines.results, (struct result){*id, .box = *stages->profiles[*id]});
  double **numbers = lines.results.count ? interpret_formulas(scratch, &lines) : NULL;
  for (int i = 0; i < lines.results.count; i++) {
    const struct result *line = &lines.results.at[i];
    void *start = words + items->starts.at[data_item(items, stages, line->node)];
    for (int64_t n = 0; n < box_volume(&line->box); n++) {
      if (node_at(lines.graph, line->node)->single) ((float *)start)[PROFILE_MARGIN + n] = (float)numbers[i][n];
      else ((double *)start)[PROFILE_MARGIN + n] = numbers[i][n];
    }
  }
}

struct kernel_data kernel_data_new(struct arena *arena, const struct plan *plan, const struct data_items *items,
                                   const int_list *readers, const int64_t *samples) {
  const struct graph *graph = plan->stages->program->graph;
  struct kernel_data data = {.footprints = NEW(arena, struct footprint, items->nodes.count)};
  struct arena *scratch = arena_child(arena);
  struct text words = text_new(scratch);
  int64_t *first = NEW(scratch, int64_t, items->words);
  write_profiles(scratch, plan->stages, items, first);
  text_append(&words, (const char *)first, items->words * sizeof *first);
  for (int item = 0; item < items->nodes.count; item++) {
    const struct node *node = node_at(graph, items->nodes.at[item]);
    char *own = words.chars + items->starts.at[item] * sizeof(int64_t);
    if (key_of(plan->stages, items->nodes.at[item]).op == OP_TABLE)
      memcpy(own, data_of(graph, node)->at, sizeof(double) * item_words(plan->stages, items->nodes.at[item]));
    if (kind_of(graph, items->nodes.at[item]) < 0) continue;
    memcpy(own, &(int64_t){(int64_t)(words.length / sizeof(int64_t))}, sizeof(int64_t));
    data.footprints[item] = find_footprint(arena, graph, items->nodes.at[item], readers);
    append_index(scratch, &words, &data.footprints[item], samples[item], node->op == OP_SPREAD);
  }
  data.words = (struct lookup){.data = arena_copy(arena, words.chars, words.length), words.length};
  arena_clear(scratch);
  data.near = arena_allocate(arena, plan->groups.count, sizeof *data.near);
  for (int g = 0; g < plan->groups.count; g++) {
    for (int kind = 0; kind < ST_POINT_KINDS; kind++) data.near[g][kind] = EMPTY_BOX;
    visit_uses(&plan->groups.at[g], note_nearness,
               &(struct nearness){plan->stages, items, data.footprints, data.near[g]});
  }
  return data;
}

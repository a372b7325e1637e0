#include "scheduler/passes/slices.h"

#include <stdlib.h>

/* Slices are counted from 1 here. */
struct slicer {
  struct arena *scratch;
  const struct body *body;
  int_list *products; /* by instruction: those that it is */
  int *home;          /* the slice that has it in its order */
  int *last_use;      /* the last slice that mentions it */
  int *place, *copy;  /* where it is carried, and its index in the slice being written */
  int_list free_places;
};

struct outline {
  int_list order;
  int_list members; /* also what the order needs: reads, ghosts and carried results */
};

/* These are cheaper to repeat than to carry. */
static bool is_leaf(const struct instruction *instruction) {
  return !instruction->args[0] && !instruction->args[1] && instruction->op != OP_CORRELATE;
}

static bool comes_from_earlier(const struct slicer *slicer, int index, int slice) {
  return slicer->home[index] && slicer->home[index] < slice && !is_leaf(&slicer->body->code.at[index]);
}

/* The instructions outside of ghosts, as they are to run. */
static int_list whole_order(const struct slicer *slicer) {
  const struct body *body = slicer->body;
  if (body->ordered) return (int_list){body->order, body->ordered, body->ordered};
  bool *is_outside = NEW(slicer->scratch, bool, body->code.count);
  for (int i = body->code.count - 1; i > 0; i--) {
    is_outside[i] |= slicer->products[i].count > 0;
    for (int a = 0; is_outside[i] && a < (body->code.at[i].op == OP_WALL ? 1 : 3); a++)
      is_outside[body->code.at[i].args[a]] = true;
  }
  int_list order = {0};
  for (int i = 1; i < body->code.count; i++)
    if (is_outside[i]) APPEND(slicer->scratch, order, i);
  return order;
}

static void mention(struct slicer *slicer, struct outline *outline, int index, int slice) {
  if (!index || slicer->last_use[index] == slice) return;
  slicer->last_use[index] = slice;
  APPEND(slicer->scratch, outline->members, index);
}

static void extend(struct slicer *slicer, struct outline *outline, int index, int slice) {
  int known = outline->members.count;
  slicer->home[index] = slice;
  APPEND(slicer->scratch, outline->order, index);
  mention(slicer, outline, index, slice);
  for (; known < outline->members.count; known++) {
    int member = outline->members.at[known];
    for (int a = 0; a < 3 && !comes_from_earlier(slicer, member, slice); a++)
      mention(slicer, outline, slicer->body->code.at[member].args[a], slice);
  }
}

static void write_code(struct arena *arena, struct slicer *slicer, struct outline *outline, int slice,
                       struct body *body) {
  qsort(outline->members.at, outline->members.count, sizeof(int), compare_ints);
  APPEND(arena, body->code, (struct instruction){0});
  APPEND(arena, body->named, 0);
  for (int m = 0; m < outline->members.count; m++) {
    int index = outline->members.at[m];
    struct instruction instruction = slicer->body->code.at[index];
    if (comes_from_earlier(slicer, index, slice))
      instruction = (struct instruction){.op = OP_FIELD, .table = slicer->place[index], .single = instruction.single};
    for (int a = 0; a < 3; a++) instruction.args[a] = slicer->copy[instruction.args[a]];
    slicer->copy[index] = body->code.count;
    APPEND(arena, body->code, instruction);
    APPEND(arena, body->named, slicer->body->named.at[index]);
  }
}

static void write_results(struct arena *arena, struct slicer *slicer, const struct outline *outline,
                          struct slicing *slicing, struct slice *slice) {
  int_list results = {0};
  slice->body.order = NEW(arena, int, outline->order.count);
  for (int i = 0; i < outline->order.count; i++) {
    int index = outline->order.at[i];
    slice->body.order[slice->body.ordered++] = slicer->copy[index];
    for (int p = 0; p < slicer->products[index].count; p++)
      APPEND(arena, slice->targets, slicer->products[index].at[p]);
    if (comes_from_earlier(slicer, index, slicer->last_use[index])) {
      int_list *free_places = &slicer->free_places;
      slicer->place[index] = free_places->count ? free_places->at[--free_places->count] : slicing->places++;
      APPEND(arena, slice->targets, -1 - slicer->place[index]);
    }
    while (results.count < slice->targets.count) APPEND(arena, results, slicer->copy[index]);
  }
  slice->body.results = results.at;
}

/* A place is free only after the slice, so that none is both read and written by one. */
static void release_places(struct slicer *slicer, const struct outline *outline, int slice) {
  for (int m = 0; m < outline->members.count; m++) {
    int index = outline->members.at[m];
    if (slicer->last_use[index] == slice && comes_from_earlier(slicer, index, slice))
      APPEND(slicer->scratch, slicer->free_places, slicer->place[index]);
  }
}

struct slicing slice_body(struct arena *arena, const struct body *body, int products, int length) {
  struct arena *scratch = arena_child(arena);
  int count = body->code.count;
  struct slicer slicer = {scratch,
                          body,
                          NEW(scratch, int_list, count),
                          NEW(scratch, int, count),
                          NEW(scratch, int, count),
                          NEW(scratch, int, count),
                          .copy = NEW(scratch, int, count)};
  for (int p = 0; p < products; p++) APPEND(scratch, slicer.products[body->results[p]], p);
  int_list order = whole_order(&slicer);
  LIST(struct outline) outlines = {0};
  for (int i = 0; i < order.count; i++) {
    if (is_leaf(&body->code.at[order.at[i]]) && !slicer.products[order.at[i]].count) continue;
    if (!outlines.count || outlines.at[outlines.count - 1].members.count >= length)
      APPEND(scratch, outlines, (struct outline){0});
    extend(&slicer, &outlines.at[outlines.count - 1], order.at[i], outlines.count);
  }
  struct slicing slicing = {0};
  for (int s = 0; s < outlines.count; s++) {
    struct slice slice = {0};
    write_code(arena, &slicer, &outlines.at[s], s + 1, &slice.body);
    write_results(arena, &slicer, &outlines.at[s], &slicing, &slice);
    release_places(&slicer, &outlines.at[s], s + 1);
    APPEND(arena, slicing.slices, slice);
  }
  arena_clear(scratch);
  return slicing;
}

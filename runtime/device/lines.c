/* A direct solve of any equations along one axis, on the host and in double precision. Each line is a band matrix. On
 * a periodic axis its points are taken from both ends in turn, which keeps it one. */
#include "runtime/arrays/whole.h"
#include "runtime/device/solving.h"
#include "support/band.h"
#include "support/sets.h"

#include <stdlib.h>
#include <string.h>

/* An array in a box, or one number. */
struct operand_values {
  const double *numbers;
  double number;
};

struct host_unknown {
  struct operand_values right, volume, *coefficients;
  double *solution;
};

struct matrix_entry {
  int64_t row, column;
  double value;
};

struct lines {
  struct solve *solve;
  const struct linear_system *system;
  struct layout layout; /* of the points at hand, which are whole lines */
  bool is_shared;       /* all ranks work on them */
  struct host_unknown *unknowns;
  struct band band;
  /* Of the line at hand. The arrays are by row. */
  struct arena *scratch;
  LIST(struct matrix_entry) entries;
  int64_t *places; /* in the layout; -1 where the unknown has no such point */
  double *right, *sizes, *x;
  int64_t *parents;
  bool *is_anchored;
  double worst_residual, most_gone; /* as squared shares of a line's right side */
};

static struct operand_values fetch_slot(const struct lines *lines, int slot) {
  struct solve *solve = lines->solve;
  return (struct operand_values){
      .numbers = fetch_box(solve->scratch, solve->store, solve->slots[slot], lines->layout.box, lines->is_shared)};
}

static struct operand_values fetch_node(const struct lines *lines, int id) {
  const struct node *node = node_at(lines->solve->store->graph, id);
  if (node->op == OP_FIELD) return fetch_slot(lines, node->slot);
  return (struct operand_values){.number = node->op == OP_CLOCK ? lines->solve->numbers[node->entry] : node->value};
}

static double value_of(struct operand_values values, int64_t place) {
  return values.numbers ? values.numbers[place] : values.number;
}

static int64_t row_of(const struct lines *lines, int64_t index, int unknown) {
  int axis = lines->system->axis;
  int64_t count = box_size(&lines->layout.box, axis), from_start = index - lines->layout.box.lo[axis];
  if (lines->solve->store->domain->periodic[axis])
    from_start = 2 * from_start < count ? 2 * from_start : 2 * (count - 1 - from_start) + 1;
  return from_start * lines->system->count + unknown;
}

static bool has_index(const struct box *box, int axis, int64_t index) {
  return index >= box->lo[axis] && index <= box->hi[axis];
}

static void read_row(struct lines *lines, int e, const int64_t point[AXES]) {
  const struct grid *domain = lines->solve->store->domain;
  const struct unknown *own = &lines->system->unknowns[e];
  int axis = lines->system->axis;
  int64_t row = row_of(lines, point[axis], e), place = lines->places[row] = layout_offset(&lines->layout, point);
  int first = lines->entries.count;
  lines->right[row] = value_of(lines->unknowns[e].right, place);
  for (int t = 0; t < own->terms.count; t++) {
    const struct term *term = &own->terms.at[t];
    double value = value_of(lines->unknowns[e].coefficients[t], place);
    int64_t index = point[axis] + term->offset[axis];
    if (domain->periodic[axis]) index = wrap_index(index, domain->cells[axis]);
    if (value == 0 || !has_index(&lines->system->unknowns[term->unknown].box, axis, index)) continue;
    APPEND(lines->solve->scratch, lines->entries,
           (struct matrix_entry){row, row_of(lines, index, term->unknown), value});
    lines->sizes[row] += fabs(value);
    join_sets(lines->parents, row, row_of(lines, index, e));
  }
  for (int u = 0; u < lines->system->count; u++) {
    double sum = 0;
    for (int i = first; i < lines->entries.count; i++)
      if (lines->entries.at[i].column % lines->system->count == u) sum += lines->entries.at[i].value;
    lines->is_anchored[row - e + u] |= !(fabs(sum) <= 2 * rounding_unit(lines->solve) * lines->sizes[row]);
  }
}

/* A row with no equation holds 0. */
static void read_line(struct lines *lines, const int64_t start[AXES]) {
  int axis = lines->system->axis;
  lines->entries.count = 0;
  for (int64_t row = 0; row < lines->band.size; row++) {
    lines->places[row] = -1;
    lines->parents[row] = row;
    lines->right[row] = lines->sizes[row] = lines->is_anchored[row] = 0;
  }
  for (int e = 0; e < lines->system->count; e++) {
    struct box line = {{start[0], start[1], start[2]}, {start[0], start[1], start[2]}};
    line.hi[axis] = UNBOUNDED;
    line = box_overlap(line, lines->system->unknowns[e].box);
    FOR_POINTS(point, line) read_row(lines, e, point);
  }
  band_clear(&lines->band);
  for (const struct matrix_entry *entry = lines->entries.at; entry < lines->entries.at + lines->entries.count; entry++)
    *band_entry(&lines->band, entry->row, entry->column) += entry->value;
  for (int64_t row = 0; row < lines->band.size; row++) {
    if (lines->sizes[row] == 0) *band_entry(&lines->band, row, row) = 1;
    lines->is_anchored[set_of(lines->parents, row)] |= lines->is_anchored[row] || lines->sizes[row] == 0;
  }
}

typedef LIST(int64_t) row_list;

/* Ties each stretch in which a constant is free to 0 by a spring at its first row, and lists those. */
static row_list tie_free_stretches(const struct lines *lines) {
  row_list firsts = {0};
  for (int64_t row = 0; row < lines->band.size; row++) {
    if (lines->parents[row] != row || lines->is_anchored[row]) continue;
    double *diagonal = band_entry(&lines->band, row, row);
    *diagonal += copysign(lines->sizes[row], *diagonal);
    APPEND(lines->scratch, firsts, row);
  }
  return firsts;
}

/* Takes from the right side of each stretch the constant that leaves its spring slack, and solves again. */
static double balance_stretches(const struct lines *lines, row_list firsts) {
  int64_t size = lines->band.size;
  struct band responses = band_new(lines->scratch, firsts.count, firsts.count);
  double *constants = NEW(lines->scratch, double, firsts.count), *y = NEW(lines->scratch, double, size), gone = 0;
  for (int s = 0; s < firsts.count; s++) {
    for (int64_t row = 0; row < size; row++) y[row] = set_of(lines->parents, row) == firsts.at[s];
    band_solve(&lines->band, y);
    for (int t = 0; t < firsts.count; t++) *band_entry(&responses, t, s) = y[firsts.at[t]];
    constants[s] = lines->x[firsts.at[s]];
  }
  band_factor(&responses);
  band_solve(&responses, constants);
  memset(y, 0, size * sizeof *y);
  for (int s = 0; s < firsts.count; s++) y[firsts.at[s]] = constants[s];
  for (int64_t row = 0; row < size; row++) {
    double constant = y[set_of(lines->parents, row)];
    lines->x[row] = lines->right[row] -= constant;
    gone += constant * constant;
  }
  band_solve(&lines->band, lines->x);
  return gone;
}

static void centre_stretches(const struct lines *lines) {
  int64_t size = lines->band.size;
  double *sums = NEW(lines->scratch, double, size), *volumes = NEW(lines->scratch, double, size);
  for (int64_t row = 0; row < size; row++) {
    int64_t first = set_of(lines->parents, row);
    if (lines->is_anchored[first]) continue;
    double volume = value_of(lines->unknowns[row % lines->system->count].volume, lines->places[row]);
    sums[first] += volume * lines->x[row];
    volumes[first] += volume;
  }
  for (int64_t row = 0; row < size; row++) {
    int64_t first = set_of(lines->parents, row);
    if (!lines->is_anchored[first]) lines->x[row] -= sums[first] / volumes[first];
  }
}

static double squared(const double *numbers, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) sum += numbers[i] * numbers[i];
  return sum;
}

static void solve_line(struct lines *lines, const int64_t start[AXES]) {
  int64_t size = lines->band.size;
  read_line(lines, start);
  double whole = squared(lines->right, size), gone = 0;
  for (int64_t row = 0; row < size; row++) {
    if (lines->sizes[row] == 0) gone += pow(lines->right[row], 2), lines->right[row] = 0;
    lines->x[row] = lines->right[row];
  }
  row_list firsts = tie_free_stretches(lines);
  band_factor(&lines->band);
  band_solve(&lines->band, lines->x);
  if (firsts.count) gone += balance_stretches(lines, firsts);
  if (firsts.count) centre_stretches(lines);
  arena_clear(lines->scratch);
  for (const struct matrix_entry *entry = lines->entries.at; entry < lines->entries.at + lines->entries.count; entry++)
    lines->right[entry->row] -= entry->value * lines->x[entry->column];
  double residual = squared(lines->right, size);
  if (!isfinite(whole + squared(lines->sizes, size))) lines->most_gone = INFINITY;
  else if (residual != 0)
    lines->worst_residual = fmax(lines->worst_residual, isfinite(residual) ? residual / whole : INFINITY);
  if (gone > 0) lines->most_gone = fmax(lines->most_gone, gone / whole);
  for (int64_t row = 0; row < size; row++)
    if (lines->places[row] >= 0)
      lines->unknowns[row % lines->system->count].solution[lines->places[row]] = lines->x[row];
}

static void fetch_unknowns(struct lines *lines) {
  struct arena *arena = lines->solve->scratch;
  lines->unknowns = NEW(arena, struct host_unknown, lines->system->count);
  for (int e = 0; e < lines->system->count; e++) {
    const struct unknown *own = &lines->system->unknowns[e];
    struct host_unknown *host = &lines->unknowns[e];
    host->right = fetch_slot(lines, vector_slot(lines->system, VECTOR_RIGHT_SIDE, e));
    host->volume = fetch_node(lines, own->volume);
    host->coefficients = NEW(arena, struct operand_values, own->terms.count);
    for (int t = 0; t < own->terms.count; t++) host->coefficients[t] = fetch_node(lines, own->terms.at[t].coefficient);
    host->solution = NEW(arena, double, lines->layout.elements);
  }
}

static void make_room(struct lines *lines) {
  struct arena *arena = lines->solve->scratch;
  const struct linear_system *system = lines->system;
  int64_t size = box_size(&lines->layout.box, system->axis) * system->count, reach = 0;
  for (const struct unknown *own = system->unknowns; own < system->unknowns + system->count; own++)
    for (int t = 0; t < own->terms.count; t++) reach = GREATER(reach, llabs(own->terms.at[t].offset[system->axis]));
  if (lines->solve->store->domain->periodic[system->axis]) reach *= 2;
  lines->band = band_new(arena, size, (reach + 1) * system->count - 1);
  lines->scratch = arena_child(arena);
  lines->entries = (__typeof__(lines->entries)){0};
  lines->places = NEW(arena, int64_t, size);
  lines->parents = NEW(arena, int64_t, size);
  lines->right = NEW(arena, double, size);
  lines->sizes = NEW(arena, double, size);
  lines->x = NEW(arena, double, size);
  lines->is_anchored = NEW(arena, bool, size);
}

static void solve_box(struct lines *lines, struct box box) {
  struct solve *solve = lines->solve;
  int axis = lines->system->axis;
  if (box_is_empty(&box)) return;
  lines->layout = layout_dense(box);
  fetch_unknowns(lines);
  make_room(lines);
  struct box starts = box_clip(box, axis, box.lo[axis], box.lo[axis]);
  FOR_POINTS(start, starts) solve_line(lines, start);
  for (int u = 0; u < lines->system->count; u++)
    put_box(solve->scratch, solve->store, *vector_buffer(solve, VECTOR_SOLUTION, u), box, lines->unknowns[u].solution);
  arena_clear(solve->scratch);
}

struct outcome solve_along_lines(struct solve *solve) {
  const double tolerated = 0.01;
  const struct linear_system *system = solve->system;
  const struct pool *pool = solve->store->pools;
  struct lines lines = {solve, system, .is_shared = pool->placement->cuts[system->axis] > 0};
  struct box all = EMPTY_BOX;
  for (int u = 0; u < system->count; u++) {
    all = box_hull(all, system->unknowns[u].box);
    own_buffer(solve, vector_buffer(solve, VECTOR_SOLUTION, u));
  }
  if (lines.is_shared) solve_box(&lines, all);
  for (int p = 0; p < pool->parts.count && !lines.is_shared; p++)
    solve_box(&lines, box_overlap(all, pool->parts.at[p].own));
  double residual = ranks_largest(solve->store->ranks, lines.worst_residual),
         gone = ranks_largest(solve->store->ranks, lines.most_gone);
  return (struct outcome){residual < tolerated * tolerated, isinf(gone) ? NAN : 1, residual,
                          .gone = gone > pow(rounded_share(solve), 2) && isfinite(gone) ? gone : 0};
}

/* Thomas's elimination, for rows a x[i - 1] + b x[i] + c x[i + 1] = d. A kernel does it where it can, and otherwise the
 * host does, with the same roundings.
 *
 * Going down a line, each point is left as x[i] = right - upper x[i + 1] - border x[last], where the last term is for a
 * periodic axis alone. There the first point is kept up to date in the same form, as `far`, and closes the last row. It
 * takes no pivots, so it doubts a line on which they become small or large. */
#include "runtime/arrays/whole.h"
#include "runtime/device/solving.h"

struct form {
  double right, upper, border;
};

struct line {
  bool single, is_ring;
  int64_t count, stride;
  double *rows[DIAGONALS]; /* they become each point's border, nothing, upper and right */
};

static double rounded(const struct line *line, double value) { return line->single ? (float)value : value; }

/* c - a b */
static double less_product(const struct line *line, double a, double b, double c) {
  return line->single ? fmaf((float)-a, (float)b, (float)c) : fma(-a, b, c);
}

static double unless_faint(const struct line *line, double value) {
  return fabs(rounded(line, value)) < rounded(line, FAINTEST_COUPLING) ? 0 : rounded(line, value);
}

static bool go_down(const struct line *line) {
  struct form own = {.border = -1}, far = {.upper = -1};
  double least = rounded(line, least_pivot(line->single, line->count));
  bool is_sound = true;
  for (int64_t i = 0, at = 0; i < line->count; i++, at += line->stride) {
    double a = line->rows[DIAGONAL_LOWER][at], b = line->rows[DIAGONAL_MAIN][at], c = line->rows[DIAGONAL_UPPER][at],
           d = line->rows[DIAGONAL_RIGHT][at];
    if (line->is_ring && i == line->count - 1) {
      b = less_product(line, c, rounded(line, far.upper + far.border), b);
      d = less_product(line, c, far.right, d);
      own.upper = rounded(line, own.upper + own.border);
    }
    double pivot = less_product(line, a, own.upper, b), inverse = rounded(line, 1 / pivot);
    line->rows[DIAGONAL_UPPER][at] = own.upper = rounded(line, c * inverse);
    line->rows[DIAGONAL_RIGHT][at] = own.right = rounded(line, less_product(line, a, own.right, d) * inverse);
    is_sound &= fabs(pivot) > rounded(line, least * fabs(b)) && fabs(pivot) <= MOST_PIVOT_GROWTH * fabs(b) &&
                isfinite(own.right);
    if (!line->is_ring) continue;
    line->rows[DIAGONAL_LOWER][at] = own.border = unless_faint(line, rounded(line, -a * own.border) * inverse);
    far = (struct form){less_product(line, far.upper, own.right, far.right), unless_faint(line, -far.upper * own.upper),
                        less_product(line, far.upper, own.border, far.border)};
    is_sound &= rounded(line, fabs(own.border) + fabs(far.upper)) <= MOST_PIVOT_GROWTH;
  }
  return is_sound;
}

static void go_back(const struct line *line) {
  double *x = line->rows[DIAGONAL_RIGHT], last = x[(line->count - 1) * line->stride];
  for (int64_t at = (line->count - 2) * line->stride; at >= 0; at -= line->stride) {
    if (line->is_ring) x[at] = less_product(line, line->rows[DIAGONAL_LOWER][at], last, x[at]);
    x[at] = less_product(line, line->rows[DIAGONAL_UPPER][at], x[at + line->stride], x[at]);
  }
}

static bool eliminate_in_box(struct solve *solve, struct box box, bool is_shared) {
  const struct program *program = solve->system->elimination;
  int axis = solve->system->axis;
  struct layout layout = layout_dense(box);
  struct line line = {solve->store->domain->single, solve->store->domain->periodic[axis], box_size(&box, axis),
                      .stride = layout.stride[axis]};
  double *rows[DIAGONALS];
  bool is_sound = true;
  if (box_is_empty(&box)) return true;
  for (int d = 0; d < DIAGONALS; d++)
    rows[d] = fetch_box(solve->scratch, solve->store, solve->slots[program->results.at[d].slot], box, is_shared);
  struct box starts = box_clip(box, axis, box.lo[axis], box.lo[axis]);
  FOR_POINTS(start, starts) {
    for (int d = 0; d < DIAGONALS; d++) line.rows[d] = rows[d] + layout_offset(&layout, start);
    is_sound &= go_down(&line);
    go_back(&line);
  }
  put_box(solve->scratch, solve->store, *vector_buffer(solve, VECTOR_SOLUTION, 0), box, rows[DIAGONAL_RIGHT]);
  arena_clear(solve->scratch);
  return is_sound;
}

static bool eliminate_on_host(struct solve *solve) {
  const struct pool *pool = solve->store->pools;
  struct box box = solve->system->unknowns->box;
  bool is_sound = true;
  store_wait(solve->store);
  if (pool->placement->cuts[solve->system->axis]) return eliminate_in_box(solve, box, true);
  for (int p = 0; p < pool->parts.count; p++)
    is_sound &= eliminate_in_box(solve, box_overlap(box, pool->parts.at[p].own), false);
  return ranks_largest(solve->store->ranks, !is_sound) == 0;
}

bool solve_tridiagonal(struct solve *solve) {
  const struct executable *executable = run_routine(solve, solve->system->elimination);
  if (executable->module && executable->module->kernels->needs.eliminates) return executable_scalar(executable, 0) == 0;
  return eliminate_on_host(solve);
}

/* Where a constant may be added to a solution. Kernels tell whether that is nowhere or everywhere. Behind masks the
 * host finds the connected regions, whenever their pattern changes. */
#include "runtime/arrays/whole.h"
#include "runtime/device/solving.h"
#include "support/sets.h"

/* Where a link leads, among the points of a box; -1 if that is outside. */
static int64_t linked_point(const struct grid *domain, const struct layout *layout, const int64_t point[AXES],
                            const struct term *link) {
  int64_t other[AXES];
  for (int axis = 0; axis < AXES; axis++) {
    other[axis] = point[axis] + link->offset[axis];
    if (domain->periodic[axis]) other[axis] = wrap_index(other[axis], domain->cells[axis]);
    if (other[axis] < layout->box.lo[axis] || other[axis] > layout->box.hi[axis]) return -1;
  }
  if (link->edge) other[0] = mesh_beyond(domain->mesh, (int)other[0], link->edge - 1);
  return layout_offset(layout, other);
}

static int64_t *connect_points(const struct solve *solve, const struct unknown *unknown, const double *pattern) {
  struct layout layout = layout_dense(unknown->box);
  int64_t *parents = NEW(solve->scratch, int64_t, layout.elements), next = 0;
  for (int64_t i = 0; i < layout.elements; i++) parents[i] = i;
  FOR_POINTS(point, unknown->box) {
    for (int i = 0; i < unknown->links.count; i++) {
      if (!((int)pattern[next] >> (FIRST_LINK_BIT + i) & 1)) continue;
      int64_t other = linked_point(solve->store->domain, &layout, point, &unknown->links.at[i]);
      if (other >= 0) join_sets(parents, next, other);
    }
    next++;
  }
  return parents;
}

/* A point with no equation holds 0, and so anchors whatever is linked to it. Returns how many points have a label. */
static int64_t label_points(const struct solve *solve, const struct unknown *unknown, const double *pattern,
                            struct regions *regions) {
  int64_t points = box_volume(&unknown->box), *parents = connect_points(solve, unknown, pattern), labelled = 0;
  bool *is_anchored = NEW(solve->scratch, bool, points);
  for (int64_t i = 0; i < points; i++)
    is_anchored[set_of(parents, i)] |=
        ((int)pattern[i] & (PATTERN_ANCHORED | PATTERN_HAS_EQUATION)) != PATTERN_HAS_EQUATION;
  regions->count = 0;
  for (int64_t i = 0; i < points; i++) {
    int64_t first = set_of(parents, i);
    if (!((int)pattern[i] & PATTERN_HAS_EQUATION)) regions->labels[i] = -1;
    else if (!is_anchored[first]) regions->labels[i] = first == i ? ++regions->count : regions->labels[first];
    labelled += regions->labels[i] != 0;
  }
  return labelled;
}

static void read_pattern(struct solve *solve, int u) {
  const struct unknown *unknown = &solve->system->unknowns[u];
  struct regions *regions = &solve->regions[u];
  int64_t points = box_volume(&unknown->box), members = 0;
  store_wait(solve->store);
  arena_clear(regions->arena);
  double *pattern = fetch_box(solve->scratch, solve->store, *vector_buffer(solve, VECTOR_IMAGE, u), unknown->box, true);
  regions->labels = NEW(regions->arena, int64_t, points);
  int64_t labelled = label_points(solve, unknown, pattern, regions);
  for (int64_t i = 0; i < points; i++) members += (pattern[i] = (double)regions->labels[i]) > 0;
  regions->labelled_freedom = regions->count > 1  ? FREE_IN_SEVERAL
                              : members == points ? FREE_EVERYWHERE
                              : labelled          ? FREE_IN_MEMBERS
                                                  : FREE_NOWHERE;
  if (regions->labelled_freedom == FREE_IN_MEMBERS)
    put_box(solve->scratch, solve->store, own_buffer(solve, vector_buffer(solve, VECTOR_MEMBERS, u)), unknown->box,
            pattern);
  if (regions->labelled_freedom != FREE_IN_SEVERAL) arena_clear(regions->arena);
  else
    regions->volumes =
        fetch_box(regions->arena, solve->store, *vector_buffer(solve, VECTOR_CORRECTION, u), unknown->box, true);
  arena_clear(solve->scratch);
}

void find_regions(struct solve *solve, int u) {
  const struct unknown *unknown = &solve->system->unknowns[u];
  const double *facts = &solve->numbers[unknown->first_number];
  struct regions *regions = &solve->regions[u];
  regions->freedom = facts[SETUP_ANY_ANCHORED] != 0 ? FREE_NOWHERE : FREE_EVERYWHERE;
  if (facts[SETUP_BROKEN] == 0 || facts[SETUP_ANY_LOOSE] == 0) return;
  double checksum = executable_scalar(run_routine(solve, unknown->pattern), 0);
  regions->is_known &= checksum == regions->checksum;
  if (!regions->is_known) read_pattern(solve, u);
  regions->is_known = true;
  regions->checksum = checksum;
  regions->freedom = regions->labelled_freedom;
  drop_vector(solve, VECTOR_IMAGE);
  drop_vector(solve, VECTOR_CORRECTION);
}

bool has_free_constants(const struct solve *solve) {
  for (int u = 0; u < solve->system->count; u++)
    if (solve->regions[u].freedom != FREE_NOWHERE) return true;
  return false;
}

static void level_on_host(struct solve *solve, int u, struct buffer **place, struct levelling *levelling) {
  const struct regions *regions = &solve->regions[u];
  struct box box = solve->system->unknowns[u].box;
  store_wait(solve->store);
  double *numbers = fetch_box(solve->scratch, solve->store, *place, box, true);
  double *sums = NEW(solve->scratch, double, regions->count + 1),
         *volumes = NEW(solve->scratch, double, regions->count + 1);
  for (int64_t i = 0; i < box_volume(&box); i++) {
    if (regions->labels[i] <= 0) continue;
    sums[regions->labels[i]] += regions->volumes[i] * numbers[i];
    volumes[regions->labels[i]] += regions->volumes[i];
  }
  for (int64_t i = 0; i < box_volume(&box); i++) {
    int64_t label = regions->labels[i];
    double gone = label < 0 ? numbers[i] : label ? sums[label] / volumes[label] : 0;
    numbers[i] -= gone;
    levelling->rest += numbers[i] * numbers[i];
    levelling->gone += gone * gone;
  }
  put_box(solve->scratch, solve->store, own_buffer(solve, place), box, numbers);
  arena_clear(solve->scratch);
}

/* Returns whether the image needs no levelling, since its mean is lost in its rounding. */
static bool find_mean(struct solve *solve, const struct unknown *unknown, bool has_members,
                      struct levelling *levelling) {
  const struct executable *sums = run_routine(solve, unknown->mean[has_members]);
  double mean = solve->numbers[NUMBER_A] = executable_scalar(sums, 0) / executable_scalar(sums, 1);
  double square = executable_scalar(sums, 2);
  bool is_level = !has_members && fabs(mean) <= rounding_unit(solve) * sqrt(square / (double)box_volume(&unknown->box));
  if (is_level) levelling->rest += square;
  return is_level;
}

static void lower_image(struct solve *solve, const struct program *program, struct levelling *levelling) {
  const struct executable *lower = run_routine(solve, program);
  levelling->rest += executable_scalar(lower, 0);
  levelling->gone += executable_scalar(lower, 1);
}

static void level_by_kernels(struct solve *solve, int u, struct buffer **place, struct levelling *levelling,
                             bool needs_sums) {
  const struct unknown *unknown = &solve->system->unknowns[u];
  bool has_members = solve->regions[u].freedom == FREE_IN_MEMBERS;
  struct buffer **image = vector_buffer(solve, VECTOR_IMAGE, u);
  hand_over(image, *place);
  *place = NULL;
  solve->numbers[NUMBER_A] = 0;
  if ((has_members && !solve->regions[u].count) || !find_mean(solve, unknown, has_members, levelling)) {
    if (needs_sums) lower_image(solve, unknown->lower[has_members], levelling);
    else queue_routine(solve, unknown->lower[has_members]);
  }
  *place = *image;
  *image = NULL;
}

static struct levelling level(struct solve *solve, int vector, bool needs_sums) {
  struct levelling levelling = {0};
  for (int u = 0; u < solve->system->count; u++) {
    struct buffer **place = vector_buffer(solve, vector, u);
    if (solve->regions[u].freedom == FREE_NOWHERE) levelling.rest = NAN;
    else if (solve->regions[u].freedom == FREE_IN_SEVERAL) level_on_host(solve, u, place, &levelling);
    else level_by_kernels(solve, u, place, &levelling, needs_sums);
  }
  return levelling;
}

struct levelling level_vector(struct solve *solve, int vector) {
  return level(solve, vector, true);
}

void queue_levelling(struct solve *solve, int vector) { level(solve, vector, false); }

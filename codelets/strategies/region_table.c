
#include "codelets/strategies/region_table.h"

#include "scheduler/strategies/regions.h"

#include <math.h>
#include <stdlib.h>

struct point {
  float at[2];
  int place;
};

struct cutter {
  const struct lookups *lookups;
  const struct group *group;
  link_list links, *by_pass;
  int capacity;
  int *local_of; /* by place: 1 more than its local index in the region at hand, or 0 */
  int *record;   /* of that region */
  int tolerated; /* regions that may still prove too large before smaller ones are tried throughout */
  struct text records;
};

static int compare_places(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* Works back from the last pass. Returns the cells of core and rings, or one more than the capacity if the rings do not
 * fit. */
static int add_rings(const struct cutter *cutter, int *places, int count) {
  for (int p = cutter->group->count - 1; p >= 0; p--)
    for (int local = 0, inner = count; local < inner; local++)
      for (int i = 0; i < cutter->by_pass[p].count; i++) {
        int place = follow_link(cutter->lookups, cutter->by_pass[p].at[i], places[local]);
        if (cutter->local_of[place]) continue;
        if (count == cutter->capacity) return count + 1;
        places[count] = place;
        cutter->local_of[place] = ++count;
      }
  return count;
}

/* Local indices that are left over repeat the first cell, and a link that leaves the region stays where it is. */
static void write_record(struct cutter *cutter, int core, int count) {
  int *record = cutter->record, *places = record + REGION_HEADER;
  qsort(places, core, sizeof(int), compare_places);
  qsort(places + core, count - core, sizeof(int), compare_places);
  for (int local = 0; local < count; local++) cutter->local_of[places[local]] = local + 1;
  record[REGION_CORE] = core;
  record[REGION_FIRST] = places[0];
  record[REGION_LAST] = places[core - 1];
  record[REGION_WALLED] = 0;
  for (int local = 0; local < cutter->capacity; local++) {
    if (local >= count) places[local] = places[0];
    record[REGION_WALLED] |= is_beside_wall(cutter->lookups, cutter->group, places[local]);
    for (int i = 0; i < cutter->links.count; i++) {
      int target = cutter->local_of[follow_link(cutter->lookups, cutter->links.at[i], places[local])] - 1;
      int *pair = &places[(1 + i / 2) * cutter->capacity + local];
      *pair = (i % 2 ? *pair : 0) | (target < 0 ? local : target) << 16 * (i % 2);
    }
  }
  text_append(&cutter->records, (const char *)record,
              sizeof(int) * region_record(cutter->capacity, cutter->links.count));
}

static bool add_region(struct cutter *cutter, const struct point *points, int core) {
  int *places = cutter->record + REGION_HEADER;
  for (int local = 0; local < core; local++) cutter->local_of[places[local] = points[local].place] = local + 1;
  int count = add_rings(cutter, places, core);
  if (count <= cutter->capacity) write_record(cutter, core, count);
  for (int local = 0; local < LESSER(count, cutter->capacity); local++) cutter->local_of[places[local]] = 0;
  return count <= cutter->capacity;
}

static bool lies_before(const struct point *a, const struct point *b, int axis) {
  return a->at[axis] != b->at[axis] ? a->at[axis] < b->at[axis] : a->at[!axis] < b->at[!axis];
}

/* Hoare's selection: the `first` points that lie lowest along an axis come to the front. */
static void bring_forward(struct point *points, int count, int first, int axis) {
  for (int lo = 0, hi = count - 1; lo < hi;) {
    struct point pivot = points[lo + hash_bytes(hi, &lo, sizeof lo) % (hi - lo + 1)];
    int left = lo, right = hi;
    while (left <= right) {
      while (lies_before(&points[left], &pivot, axis)) left++;
      while (lies_before(&pivot, &points[right], axis)) right--;
      if (left > right) break;
      struct point swapped = points[left];
      points[left++] = points[right];
      points[right--] = swapped;
    }
    if (right < first) lo = left;
    if (first < left) hi = right;
  }
}

/* Returns the longer axis, and how many times the other it is. */
static int longer_axis(const struct point *points, int count, double *ratio) {
  float lo[] = {INFINITY, INFINITY}, hi[] = {-INFINITY, -INFINITY};
  for (int i = 0; i < count; i++)
    for (int axis = 0; axis < 2; axis++) {
      lo[axis] = LESSER(lo[axis], points[i].at[axis]);
      hi[axis] = GREATER(hi[axis], points[i].at[axis]);
    }
  int axis = hi[1] - lo[1] > hi[0] - lo[0];
  *ratio = (hi[axis] - lo[axis]) / (double)(hi[!axis] - lo[!axis]);
  return axis;
}

static bool cut_regions(struct cutter *cutter, struct point *points, int count, int pieces) {
  if (pieces == 1) {
    if (add_region(cutter, points, count)) return true;
    if (count == 1 || --cutter->tolerated < 0) return false;
    pieces = 2;
  }
  /* The cut falls between whole strips of squares, which have the shortest rings. */
  double ratio = 1;
  int axis = longer_axis(points, count, &ratio);
  double strips = fmax(fmin(round(sqrt(pieces * ratio)), pieces), 2);
  int early = GREATER((int)round(pieces * floor(strips / 2) / strips), 1),
      first = (int)((int64_t)count * early / pieces);
  bring_forward(points, count, first, axis);
  return cut_regions(cutter, points, first, early) &&
         cut_regions(cutter, points + first, count - first, pieces - early);
}

static struct point *list_points(struct arena *arena, const struct lookups *lookups) {
  const struct mesh *mesh = lookups->placement->grid->mesh;
  struct point *points = NEW(arena, struct point, lookups->count);
  int width = (int)box_size(&lookups->placement->stored, 0);
  for (int place = 0; place < lookups->count && !mesh; place++) {
    div_t spot = div(lookups->spots[place], width);
    points[place] = (struct point){{(float)spot.rem, (float)spot.quot}, place};
  }
  for (int place = 0; place < lookups->count && mesh; place++) {
    struct vector2 centre = mesh_flat_centre(mesh, &mesh->cells.at[mesh->order[place]]),
                   origin = mesh_flat_centre(mesh, mesh->cells.at);
    points[place] = (struct point){{(float)(centre.x - origin.x), (float)(centre.y - origin.y)}, place};
  }
  return points;
}

/* Starts from cores that are a little too large, and shrinks them until nearly all fit. */
static bool find_regions(struct arena *scratch, struct cutter *cutter) {
  int count = cutter->lookups->count;
  struct point *points = list_points(scratch, cutter->lookups);
  cutter->local_of = NEW(scratch, int, count);
  cutter->record = NEW(scratch, int, region_record(cutter->capacity, cutter->links.count));
  for (int core = (int)fmin(1.2 * region_core(cutter->group, cutter->capacity), cutter->capacity); core > 0;
       core = core * 24 / 25) {
    int pieces = (int)ceil_divide(count, core);
    cutter->tolerated = pieces / 24;
    cutter->records.length = 0;
    if (cut_regions(cutter, points, count, pieces)) return true;
  }
  return false;
}

struct lookup *region_table(struct lookups *lookups, const struct group *group) {
  struct arena *scratch = arena_child(lookups->arena);
  struct cutter cutter = {lookups,
                          group,
                          links_followed(scratch, group, 0, group->count, true),
                          NEW(scratch, link_list, group->count),
                          group->shape.threads[0] * group->shape.cells[0],
                          .records = text_new(scratch)};
  struct text key = text_new(scratch);
  text_print(&key, "regions of %d:", cutter.capacity);
  if (cutter.links.count) text_append(&key, (const char *)cutter.links.at, cutter.links.count * sizeof(struct link));
  for (int p = 0; p < group->count; p++) {
    cutter.by_pass[p] = links_followed(scratch, group, p, p + 1, true);
    for (int i = 0; i < cutter.by_pass[p].count; i++)
      text_print(&key, " %d", link_find(&cutter.links, cutter.by_pass[p].at[i]));
    text_print(&key, ";");
  }
  struct lookup *lookup = lookup_for(lookups, group, &key);
  if (!lookup->data && find_regions(scratch, &cutter))
    lookup->data = arena_copy(lookups->arena, cutter.records.chars, lookup->bytes = cutter.records.length);
  arena_clear(scratch);
  return lookup->data ? lookup : NULL;
}

/* How a point on the CPU finds the values that it reads, in rings or in arrays. */
#include "codelets/cpu/emit.h"

#include <string.h>

const char *const POINT_NAMES[AXES] = {"x", "y", "z"};

const char *ring_element(const struct cpu_emitter *cpu, int value, const char *const at[AXES]) {
  const struct ring *ring = &cpu->tiling.rings[value];
  int axis = cpu->tiling.flow.axis;
  struct text index = text_new(cpu->arena);
  /* Rows are counted from the first that the tile needs, so that no slot's number is negative. */
  if (ring->slots > 1)
    text_print(&index, "(%s - %c0 - %" PRId64 ") %% %d * %" PRId64 " + ", at[axis], axis_letter(axis),
               cpu->group->reach.lo[axis], ring->slots, ring->rows * cpu->tiling.pitch);
  if (ring->rows > 1 || ring->rows_before)
    text_print(&index, "(%s - y0 + %" PRId64 ") * %" PRId64 " + ", at[1], ring->rows_before, cpu->tiling.pitch);
  const char *row = folded(cpu->arena, "%s0", index.chars), *column = folded(cpu->arena, "%s - x0", at[0]);
  /* The column is found first, since x itself may be too large to add to. */
  if (index.length)
    column =
        strchr(column, ' ') ? format(cpu->arena, "%s + (%s)", row, column) : folded(cpu->arena, "%s + %s", row, column);
  return format(cpu->arena, "%s[%s]", value_name(cpu->emitter, value, "ring"), column);
}

/* A slot is a stretch of memory that one pointer reaches at constant offsets: a row or plane of a ring, or an array as
 * far as it does not wrap. Tells whether a step along an axis leads from one slot into another. */
static bool leaves_slot(const struct cpu_emitter *cpu, int value, int axis) {
  return cpu->tiling.rings[value].slots ? axis == cpu->tiling.flow.axis : wraps(cpu->emitter->group->placement, axis);
}

/* A large kernel reaches all rings of one shape through the same pointers, since finding each would be most of its
 * code. */
static bool shares_slots(const struct cpu_emitter *cpu, int node, int value) {
  if (node == cpu->group->values.at[value].node) return true;
  return cpu->large && cpu->tiling.rings[value].slots && group_find_value(cpu->group, node) >= 0 &&
         have_like_rings(cpu, group_find_value(cpu->group, node), value);
}

static bool is_on_slot(const struct cpu_emitter *cpu, const struct tap *tap, int value, const int64_t offset[AXES]) {
  bool is_on = shares_slots(cpu, tap->node, value);
  for (int axis = 1; axis < AXES && is_on; axis++)
    is_on = !leaves_slot(cpu, value, axis) || tap->reach.lo[axis] == offset[axis];
  return is_on;
}

static int first_tap_on_slot(const struct cpu_emitter *cpu, int pass, int value, const int64_t offset[AXES]) {
  int t = 0;
  while (!is_on_slot(cpu, &cpu->group->passes[pass].taps.at[t], value, offset)) t++;
  return t;
}

bool opens_slot(const struct cpu_emitter *cpu, int pass, int t) {
  const struct tap *tap = &cpu->group->passes[pass].taps.at[t];
  return first_tap_on_slot(cpu, pass, group_find_value(cpu->group, tap->node), tap->reach.lo) == t;
}

/* `reach` is how far the point is from one that the pass computes. */
static const char *element(const struct cpu_emitter *cpu, int pass, int value, const char *const at[AXES], int tested,
                           struct box reach) {
  if (cpu->tiling.rings[value].slots) return ring_element(cpu, value, at);
  return format(cpu->arena, "%s[%s]", array_name(cpu->emitter, value),
                tested_offset(cpu->emitter, at, tested, box_sum(cpu->group->need[pass], reach)));
}

/* Left to itself, the compiler keeps a pointer for each read, and runs out of registers. A test for a wrap would keep
 * the loop scalar. */
void emit_slot_pointers(const struct cpu_emitter *cpu, int p) {
  const struct pass *pass = &cpu->group->passes[p];
  for (int t = 0; t < pass->taps.count; t++) {
    const struct tap *tap = &pass->taps.at[t];
    int value = group_find_value(cpu->group, tap->node), tested = 0;
    if (value < 0 || !opens_slot(cpu, p, t)) continue;
    const char *at[AXES] = {"start", "y", "z"};
    for (int axis = 1; axis < AXES; axis++) {
      if (!leaves_slot(cpu, value, axis)) continue;
      at[axis] = plus(cpu->arena, at[axis], tap->reach.lo[axis]);
      tested |= 1 << axis;
    }
    text_line(cpu->text, "const real *const slot%d = st_opaque(&%s);", t,
              element(cpu, p, value, at, tested, tap->reach));
  }
}

static const char *slot_element(const struct cpu_emitter *cpu, int pass, int value, const int64_t offset[AXES],
                                const char *index) {
  int64_t distance = offset[0];
  for (int axis = 1; axis < AXES; axis++)
    if (!leaves_slot(cpu, value, axis))
      distance +=
          offset[axis] * (cpu->tiling.rings[value].slots ? cpu->tiling.pitch : cpu->emitter->layout->stride[axis]);
  int tap = first_tap_on_slot(cpu, pass, value, offset);
  if (!cpu->large) return format(cpu->arena, "slot%d[%s]", tap, plus(cpu->arena, index, distance));
  int pointed = group_find_value(cpu->group, cpu->group->passes[pass].taps.at[tap].node);
  distance += (cpu->tiling.rings[value].offset - cpu->tiling.rings[pointed].offset) / group_element_size(cpu->group);
  return format(cpu->arena, "at%d[%" PRId64 "]", tap, distance);
}

static bool lies_beyond(const int64_t a[AXES], const int64_t b[AXES]) {
  return a[2] != b[2] ? a[2] > b[2] : a[1] > b[1];
}

/* Of all that a pass reads of an input, only the farthest row is not in a cache already. NULL if it reads none. */
static const int64_t *farthest_read(const struct cpu_emitter *cpu, int p, int input) {
  const struct pass *pass = &cpu->group->passes[p];
  const int64_t *farthest = NULL;
  for (const struct tap *tap = pass->taps.at; tap < pass->taps.at + pass->taps.count && tap->plain; tap++)
    if (tap->node == cpu->group->values.at[input].node && (!farthest || lies_beyond(tap->reach.lo, farthest)))
      farthest = tap->reach.lo;
  return farthest;
}

void emit_vector_prefetches(const struct cpu_emitter *cpu, int p) {
  for (int v = 0; v < cpu->group->inputs; v++) {
    const int64_t *farthest = farthest_read(cpu, p, v);
    if (farthest && !cpu->tiling.rings[v].slots)
      text_line(cpu->text, "st_prefetch(&%s + %" PRId64 ");", slot_element(cpu, p, v, farthest, "done"),
                cpu->emitter->layout->stride[1]);
  }
}

void emit_row_prefetch(const struct cpu_emitter *cpu, int input, int64_t along_y, int64_t along_z, const char *lo,
                       const char *hi) {
  text_line(cpu->text, "st_prefetch_row(%s + AT_Z(%s) + AT_Y(%s), IN_X(%s), IN_X(%s));",
            array_name(cpu->emitter, input), plus(cpu->arena, "z", along_z), plus(cpu->arena, "y", along_y), lo, hi);
}

void emit_row_prefetches(const struct cpu_emitter *cpu, int p) {
  for (int v = 0; v < cpu->group->inputs; v++) {
    const int64_t *farthest = farthest_read(cpu, p, v);
    if (farthest && !cpu->tiling.rings[v].slots) emit_row_prefetch(cpu, v, farthest[1] + 1, farthest[2], "lo", "hi");
  }
}

bool is_read_by_slot(int guards, const struct instruction *read) {
  return guards <= 1 && read->op == OP_FIELD && read->view.scale[0] == 1 && read->view.scale[1] == 1 &&
         read->view.scale[2] == 1;
}

const char *read_on_cpu(const struct site *site, int value, const struct instruction *read,
                        const char *const point[AXES]) {
  const struct cpu_emitter *cpu = site->context;
  if (is_read_by_slot(site->guards, read)) return slot_element(cpu, site->pass, value, read->view.offset, "n");
  const char *at[AXES] = {point[0], point[1], point[2]};
  struct box reach = instruction_reach(cpu->group->graph, read);
  for (int axis = 1; axis < AXES && site->blends; axis++)
    if (read->view.scale[axis] != 1)
      at[axis] =
          format(cpu->arena, "st_clamp(%s, %s, %s)", at[axis], plus(cpu->arena, POINT_NAMES[axis], reach.lo[axis]),
                 plus(cpu->arena, POINT_NAMES[axis], reach.hi[axis]));
  return element(cpu, site->pass, value, at, site->guards && !site->blends ? ALL_AXES : ALL_AXES & ~1, reach);
}

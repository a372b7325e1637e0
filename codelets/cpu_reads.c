/* How a point on the CPU finds the values that it reads, in rings or in arrays. */
#include "codelets/cpu_emit.h"

enum { RING_BIAS = 1 << 20 }; /* keeps a slot's number positive before a tile's first row */

const char *const POINT_NAMES[AXES] = {"x", "y", "z"};

const char *ring_element(const struct cpu_emitter *cpu, int value, const char *const at[AXES]) {
  const struct ring *ring = &cpu->tiling.rings[value];
  int axis = cpu->tiling.flow.axis;
  struct text index = text_new(cpu->arena);
  if (ring->slots > 1)
    text_print(&index, "(%s - %c0 + %d) %% %d * %" PRId64 " + ", at[axis], axis_letter(axis), RING_BIAS, ring->slots,
               ring->rows * cpu->tiling.pitch);
  if (ring->rows > 1)
    text_print(&index, "(%s) * %" PRId64 " + ",
               plus(cpu->arena, format(cpu->arena, "%s - y0", at[1]), ring->rows_before), cpu->tiling.pitch);
  return format(cpu->arena, "v%d[%s(%s - x0)]", value, index.chars, at[0]);
}

/* Which of a pass's taps is the first on the row at an offset. */
static int first_tap_on_row(const struct pass *pass, const int64_t offset[AXES]) {
  int t = 0;
  while (pass->taps.at[t].reach.lo[1] != offset[1] || pass->taps.at[t].reach.lo[2] != offset[2]) t++;
  return t;
}

/* The same for the first on one slot of a value's ring. */
static int first_tap_on_slot(const struct cpu_emitter *cpu, const struct pass *pass, int node,
                             const int64_t offset[AXES]) {
  int t = 0, axis = cpu->tiling.flow.axis;
  while (pass->taps.at[t].node != node || (axis > 0 && pass->taps.at[t].reach.lo[axis] != offset[axis])) t++;
  return t;
}

/* All reads of a slot are at constant offsets from one pointer. Left to itself, the compiler keeps a pointer for each
 * read, and runs out of registers. */
void emit_slot_pointers(const struct cpu_emitter *cpu, const struct pass *pass) {
  int axis = cpu->tiling.flow.axis;
  for (int t = 0; t < pass->taps.count && pass->taps.at[t].plain; t++) {
    const struct tap *tap = &pass->taps.at[t];
    int value = group_find_value(cpu->group, tap->node);
    const char *at[AXES] = {"start", "y", "z"};
    if (axis > 0) at[axis] = plus(cpu->arena, at[axis], tap->reach.lo[axis]);
    if (cpu->tiling.rings[value].slots && first_tap_on_slot(cpu, pass, tap->node, tap->reach.lo) == t)
      text_line(cpu->text, "const real *const slot%d = st_opaque(&%s);", t, ring_element(cpu, value, at));
  }
}

static const char *slot_element(const struct cpu_emitter *cpu, const struct pass *pass,
                                const struct instruction *read) {
  const int64_t *offset = read->view.offset;
  return format(cpu->arena, "slot%d[%s]", first_tap_on_slot(cpu, pass, read->node, offset),
                plus(cpu->arena, "n", offset[0] + (cpu->tiling.flow.axis == 2 ? offset[1] * cpu->tiling.pitch : 0)));
}

/* Rows of arrays are found before the vector loop, where a test for the wrap would keep it scalar. */
void emit_row_offsets(const struct cpu_emitter *cpu, const struct pass *pass) {
  for (int t = 0; t < pass->taps.count && pass->taps.at[t].plain; t++) {
    const int64_t *offset = pass->taps.at[t].reach.lo;
    const char *at[AXES] = {"0", plus(cpu->arena, "y", offset[1]), plus(cpu->arena, "z", offset[2])};
    if (first_tap_on_row(pass, offset) == t && (cpu->group->strategy == &cpu_sweep || (!offset[1] && !offset[2])))
      text_line(cpu->text, "const idx row%d = %s;", t, array_offset(cpu->emitter, at, ~1));
  }
}

static bool is_shift(const struct instruction *read) {
  return read->view.scale[0] == 1 && read->view.scale[1] == 1 && read->view.scale[2] == 1;
}

const char *read_on_cpu(const struct site *site, int value, const struct instruction *read,
                        const char *const point[AXES]) {
  const struct cpu_emitter *cpu = site->context;
  const char *at[AXES] = {point[0], point[1], point[2]};
  struct box reach = instruction_reach(cpu->group->graph, read);
  for (int axis = 1; axis < AXES && site->blends; axis++)
    if (read->view.scale[axis] != 1)
      at[axis] =
          format(cpu->arena, "st_clamp(%s, %s, %s)", at[axis], plus(cpu->arena, POINT_NAMES[axis], reach.lo[axis]),
                 plus(cpu->arena, POINT_NAMES[axis], reach.hi[axis]));
  if (cpu->tiling.rings[value].slots)
    return !site->guards && read->op == OP_FIELD && is_shift(read)
               ? slot_element(cpu, &cpu->group->passes[site->pass], read)
               : ring_element(cpu, value, at);
  if (site->guards || op_reads_around(read->op))
    return format(cpu->arena, "a%d[%s]", value,
                  array_offset(cpu->emitter, at, site->guards && !site->blends ? ~0 : ~1));
  return format(cpu->arena, "a%d[row%d + %s]", value,
                first_tap_on_row(&cpu->group->passes[site->pass], read->view.offset), at[0]);
}

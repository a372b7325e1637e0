/* Sweeps and row streaming on the CPU: each core takes tiles of its own, a turn at a time. */
#include "codelets/cpu/emit.h"

/* A sweep takes a row in short pieces, so that the stores of one overlap the loads of the next. */
static int open_pieces_of_rows(const struct cpu_emitter *cpu) {
  enum { PIECE_BYTES = 1024 };
  int width = cpu->group->shape.cells[0], piece = LESSER(PIECE_BYTES / group_element_size(cpu->group), width);
  text_line(cpu->text, "for (idx strip = call->lo[0] & -ST_STEP; strip <= call->hi[0]; strip += %d) {", width);
  text_line(cpu->text, "const idx end = st_least(strip + %d, call->hi[0]);", width - 1);
  text_line(cpu->text, "for (idx turn = y0; turn <= %s; turn++) {", plus(cpu->arena, "y1", cpu->tiling.flow.after));
  text_line(cpu->text, "for (idx x0 = strip; x0 <= end; x0 += %d) {", piece);
  text_line(cpu->text, "const idx x1 = st_least(x0 + %d, end);", piece - 1);
  return 3;
}

/* Opens the loops over tiles, each from x0, y0, z0 to x1, y1, z1, and over a tile's turns. Returns their number. */
static int open_tiles(const struct cpu_emitter *cpu) {
  const struct flow *flow = &cpu->tiling.flow;
  const int *cells = cpu->group->shape.cells;
  if (flow->axis > 0)
    text_line(cpu->text, "const idx %c0 = call->lo[%d], %c1 = call->hi[%d];", axis_letter(flow->axis), flow->axis,
              axis_letter(flow->axis), flow->axis);
  if (flow->axis == 1 && cpu_form(cpu->group)->in_place && cpu->streams) return open_pieces_of_rows(cpu);
  if (flow->axis == 2) {
    text_line(cpu->text, "const idx rows = call->hi[1] - call->lo[1] + 1, strips = (rows + %d) / %d;", cells[1] - 1,
              cells[1]);
    text_line(cpu->text, "for (long strip = 0; strip < strips; strip++) {");
    text_line(
        cpu->text,
        "const idx y0 = call->lo[1] + rows * strip / strips, y1 = call->lo[1] + rows * (strip + 1) / strips - 1;");
  }
  text_line(cpu->text, "for (idx x0 = call->lo[0] & -ST_STEP; x0 <= call->hi[0]; x0 += %d) {", cells[0]);
  text_line(cpu->text, "const idx x1 = st_least(x0 + %d, call->hi[0]);", cells[0] - 1);
  if (flow->axis < 0) return 1;
  text_line(cpu->text, "for (idx turn = %s; turn <= %s; turn++) {",
            folded(cpu->arena, "%c0 - %d", axis_letter(flow->axis), flow->before),
            folded(cpu->arena, "%c1 + %d", axis_letter(flow->axis), flow->after));
  return flow->axis + 1;
}

static void emit_own_tiles(struct cpu_emitter *cpu) {
  emit_pointers(cpu);
  int loops = open_tiles(cpu);
  emit_cpu_loads(cpu);
  for (int p = 0; p < cpu->group->count; p++) emit_cpu_pass(cpu, p);
  while (loops--) text_line(cpu->text, "}");
  if (cpu->streams) text_line(cpu->text, "st_finish_streaming();");
}

static void emit(struct emitter *emitter) { emit_cpu_kernel(emitter, emit_own_tiles); }

const struct generator strip_generator = {.emit = emit};

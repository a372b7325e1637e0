/* The CPU kernel: the order in which cores take tiles, turns and passes. */
#include "codelets/cpu/emit.h"

void emit_cpu_opening(const struct emitter *emitter) {
  int first = kernel_buffers(emitter->kernel);
  text_line(emitter->text,
            "int %s(void *const *arrays, unsigned long *tallies, const st_launch *call, char *scratch) {",
            emitter->kernel->name);
  text_line(emitter->text, "const st_number *numbers = (const st_number *)(call + 1);");
  emit_origin(emitter, "call->");
  emit_uniforms(emitter, "numbers");
  if (!emitter->lookups) return;
  text_line(emitter->text, "const real *restrict const geometry = arrays[%d];", first + LOOKUP_GEOMETRY);
  text_line(emitter->text, "const int *restrict const cells = arrays[%d], *restrict const links = arrays[%d];",
            first + LOOKUP_CELLS, first + LOOKUP_LINKS);
}

void emit_cpu_array(const struct emitter *emitter, const struct group_value *value) {
  const char *name = node_at(emitter->group->graph, value->node)->name;
  if (name) text_line(emitter->text, "/* %s */", name);
  if (value->array >= 0)
    text_line(emitter->text, "%sreal *restrict const a%d = arrays[%d];", value->pass < 0 ? "const " : "", value->array,
              value->array);
}

static void emit_pointers(const struct cpu_emitter *cpu) {
  for (int v = 0; v < cpu->group->values.count; v++) {
    const char *type = cpu->group->values.at[v].tally < 0 ? "real" : "double";
    emit_cpu_array(cpu->emitter, &cpu->group->values.at[v]);
    if (cpu->tiling.rings[v].slots)
      text_line(cpu->text, "%s *restrict const v%d = (%s *)(scratch + %" PRId64 ") + %" PRId64 ";", type, v, type,
                cpu->tiling.rings[v].offset, cpu->tiling.margin);
  }
}

/* A sweep takes a row in short pieces, so that the stores of one overlap the loads of the next. */
static int open_pieces_of_rows(const struct cpu_emitter *cpu) {
  enum { PIECE_BYTES = 1024 };
  int width = cpu->group->shape.cells[0], piece = LESSER(PIECE_BYTES / group_element_size(cpu->group), width);
  text_line(cpu->text, "for (idx strip = call->lo[0] & -ST_STEP; strip <= call->hi[0]; strip += %d) {", width);
  text_line(cpu->text, "const idx end = st_least(strip + %d, call->hi[0]);", width - 1);
  text_line(cpu->text, "for (idx turn = y0; turn <= y1 + %d; turn++) {", cpu->tiling.flow.after);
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
  if (flow->axis == 1 && cpu->group->strategy == &cpu_sweep && cpu->streams) return open_pieces_of_rows(cpu);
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
  text_line(cpu->text, "for (idx turn = %c0 - %d; turn <= %c1 + %d; turn++) {", axis_letter(flow->axis), flow->before,
            axis_letter(flow->axis), flow->after);
  return flow->axis + 1;
}

static void emit_own_tiles(struct cpu_emitter *cpu) {
  emit_pointers(cpu);
  int loops = open_tiles(cpu);
  for (int v = 0; v < cpu->group->inputs; v++)
    if (cpu->tiling.rings[v].slots) emit_cpu_load(cpu, v);
  for (int p = 0; p < cpu->group->count; p++) emit_cpu_pass(cpu, p);
  while (loops--) text_line(cpu->text, "}");
  if (cpu->streams) text_line(cpu->text, "st_finish_streaming();");
}

/* Opens a loop over the pieces that this core claims. A piece is a share of one step: a tile's loads, or a pass. */
static void open_pieces(const struct cpu_emitter *cpu) {
  const struct shape *shape = &cpu->group->shape;
  int slowest = slowest_axis(cpu->emitter->domain), steps = cpu->group->count + 1;
  int sizes[AXES] = {shape->cells[0], slowest == 2 ? shape->cells[1] : shape->length, shape->length};
  text_line(cpu->text, "st_progress *const progress = (st_progress *)scratch;");
  text_line(cpu->text, "const long origin[] = {call->lo[0] & -ST_STEP, call->lo[1], call->lo[2]};");
  text_line(cpu->text, "long tiles[] = {1, 1, 1};");
  for (int axis = 0; axis <= slowest; axis++)
    text_line(cpu->text, "tiles[%d] += (call->hi[%d] - origin[%d]) / %d;", axis, axis, axis, sizes[axis]);
  text_line(cpu->text,
            "for (long piece; (piece = st_claim(progress)) < tiles[0] * tiles[1] * tiles[2] * %d; "
            "st_finish(progress)) {",
            steps * shape->team);
  text_line(cpu->text, "const int share = piece %% %d, step = piece / %d %% %d;", shape->team, shape->team, steps);
  text_line(cpu->text, "long tile = piece / %d;", steps * shape->team);
  for (int axis = 0; axis <= slowest; axis++) {
    char letter = axis_letter(axis);
    text_line(cpu->text, "const idx %c0 = origin[%d] + tile %% tiles[%d] * %d, %c1 = st_least(%c0 + %d, call->hi[%d]);",
              letter, axis, axis, sizes[axis], letter, letter, sizes[axis] - 1, axis);
    if (axis < slowest) text_line(cpu->text, "tile /= tiles[%d];", axis);
  }
  text_line(cpu->text, "st_await(progress, piece - share);");
}

static void emit_shared_tiles(struct cpu_emitter *cpu) {
  open_pieces(cpu);
  for (int step = 0; step <= cpu->group->count; step++) {
    /* Values take over each other's memory, so no pointer may outlive its step. */
    text_line(cpu->text, "if (step == %d) {", step);
    emit_pointers(cpu);
    for (int v = 0; v < cpu->group->inputs && !step; v++) emit_cpu_load(cpu, v);
    if (step) emit_cpu_pass(cpu, step - 1);
    text_line(cpu->text, "}");
  }
  text_line(cpu->text, "}");
  text_line(cpu->text, "st_depart(progress, call->groups);");
}

void emit_cpu_kernel(struct emitter *emitter) {
  const struct group *group = emitter->group;
  struct cpu_emitter cpu = {emitter, emitter->arena, emitter->text, group,
                            .tiling = cpu_tiling_new(emitter->arena, group)};
  cpu.streams =
      emitter->layout->elements * group->arrays * group_element_size(group) > emitter->module->machine->cache_bytes;
  emitter->kernel->local_bytes = cpu.tiling.bytes;
  emit_cpu_opening(emitter);
  if (group->shape.team) emit_shared_tiles(&cpu);
  else emit_own_tiles(&cpu);
  text_line(cpu.text, "return 0;");
  text_line(cpu.text, "}");
}

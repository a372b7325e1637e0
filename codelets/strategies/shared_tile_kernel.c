/* A tile that cores share: they claim pieces of its passes, one after another. */
#include "codelets/cpu/emit.h"

/* Opens a loop over the pieces that this core claims. A piece is a share of one step: a tile's loads, or a pass. */
static void open_pieces(const struct cpu_emitter *cpu) {
  const struct shape *shape = &cpu->group->shape;
  int slowest = slowest_axis(cpu->emitter->grid), steps = cpu->group->count + 1;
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
    if (step) emit_cpu_pass(cpu, step - 1);
    else emit_cpu_loads(cpu);
    text_line(cpu->text, "}");
  }
  text_line(cpu->text, "}");
  text_line(cpu->text, "st_depart(progress, call->groups);");
}

static void emit(struct emitter *emitter) { emit_cpu_kernel(emitter, emit_shared_tiles); }

const struct generator shared_tile_generator = {.emit = emit};

/* The sliding window. Its sums go back through shared memory, so that the rest of the stage takes points in their
 * order. */
#include "codelets/gpu/frame.h"
#include "scheduler/strategies/window.h"

static void emit_sums(const struct emitter *emitter) {
  const struct group *group = emitter->group;
  const struct instruction *loop = lone_correlation(&group->passes->plain);
  struct text *text = emitter->text;
  int threads = group->shape.threads[0], cells = group->shape.cells[0],
      count = group->graph->tables.at[loop->table].count;
  text_line(text, "const idx row = %s;", array_offset(emitter, (const char *[]){"FIRST_X", "y", "z"}));
  text_line(text,
            "_Pragma(\"unroll 8\") for (int i = ST_THREAD; i < %d; i += %d) shared[i] = %s[row + AT_X(x0 - %d + i)];",
            threads * cells + count, threads, array_name(emitter, group_find_value(group, loop->node)), count / 2);
  text_line(text, "st_barrier();");
  text_line(text, "real sums[%d] = {0};", cells);
  text_line(text, "ST_SLIDE(sums, %d, weights_%d, %d, shared + ST_THREAD * %d, fma%s);", cells, loop->table, count,
            cells, loop->single ? "f" : "");
  text_line(text, "st_barrier();");
  text_line(text, "ST_COPY(%d, shared + ST_THREAD * %d, sums);", cells, cells);
  text_line(text, "st_barrier();");
}

static const char *slid_sum(const struct site *site, int instruction) {
  (void)site, (void)instruction;
  return "shared[x - x0]";
}

static void emit_gpu_window(struct emitter *emitter) {
  const struct group *group = emitter->group;
  struct site site = {
      emitter, {"x", "y", "z"}, 0, ALL_AXES, read_swept, .correlation = slid_sum, .deliver = deliver_swept};
  emit_gpu_opening(emitter);
  text_line(emitter->text, "ST_SHARED(shared, %" PRId64 ");", shared_elements_of(emitter));
  emit_uniforms(emitter, "call.numbers[0]");
  text_line(emitter->text, "const unsigned tile = ST_GROUP;");
  emit_tile_corner(emitter);
  for (int axis = 1; axis < emitter->grid->dimensions; axis++)
    text_line(emitter->text, "const idx %c = %c0;", axis_letter(axis), axis_letter(axis));
  emit_pass_comment(emitter, 0);
  emit_sums(emitter);
  text_line(emitter->text, "for (idx x = x0 + ST_THREAD; x <= st_least(x0 + %" PRId64 ", %s); x += %d) {",
            emitter->kernel->needs.cover.core[0] - 1, launch_end(emitter, 0), group->shape.threads[0]);
  emit_body(&site);
  text_line(emitter->text, "}");
  emit_gpu_closing(emitter);
}

const struct generator window_generator = {.emit = emit_gpu_window};

/* Copies many boxes in one launch, under CUDA and HIP. The runtimes' own copies cost a call each, and crawl along short
 * rows. */
#include "codelets/text/packer.h"
#include "codelets/emit/sections.h"
#include "codelets/module.h"
#include "codelets/texts.h"

#include <math.h>

struct module *packer_module(struct arena *arena, const struct toolchain *toolchain, const struct machine *machine) {
  struct text dialect = text_new(arena), text = text_new(arena);
  for (const char *const *part = toolchain->dialect; *part; part++) {
    begin_section(&dialect, "all");
    text_print(&dialect, "%s", *part);
  }
  text_print(&text, "%s%s%s", needed_sections(arena, dialect.chars, packer_text), call_text, packer_text);
  struct kernel kernel = {arena_copy(arena, &(struct group){.machine = machine}, sizeof(struct group)), "packer",
                          .needs = {.threads = ST_PACKER_THREADS}};
  struct module *module = NEW(arena, struct module, 1);
  *module = (struct module){toolchain, machine, .kernels = arena_copy(arena, &kernel, sizeof kernel),
                            .source = text.chars, .limit_seconds = INFINITY};
  APPEND(arena, module->pieces, (struct piece){0, 1, .source = text.chars});
  return module;
}

static st_box box_of(const struct copy *copy) {
  st_box box = {(char *)copy->to.memory + copy->to.offset,
                (char *)copy->from.memory + copy->from.offset,
                (long)copy->to.row_pitch,
                (long)copy->to.plane_pitch,
                (long)copy->from.row_pitch,
                (long)copy->from.plane_pitch,
                .unit = WIDEST_LOAD};
  size_t sizes = (uintptr_t)box.to | (uintptr_t)box.from | copy->row_bytes;
  if (copy->rows > 1) sizes |= box.to_row | box.from_row;
  if (copy->planes > 1) sizes |= box.to_plane | box.from_plane;
  while (sizes % box.unit) box.unit /= 2;
  box.row_units = copy->row_bytes / box.unit;
  box.plane_units = box.row_units * copy->rows;
  box.units = box.plane_units * copy->planes;
  return box;
}

const char *packer_launch(const struct module *packer, int slot, const struct copy *copies, int count, void *queue) {
  const char *failure = NULL;
  for (int done = 0; done < count && !failure; done += ST_MOST_BOXES) {
    st_boxes call = {.count = LESSER(count - done, ST_MOST_BOXES)};
    int64_t units = 0;
    for (int i = 0; i < call.count; i++) {
      call.boxes[i] = box_of(&copies[done + i]);
      units = GREATER(units, call.boxes[i].units);
    }
    call.launch.groups = call.count * (int)ceil_divide(units, (int64_t)ST_PACKER_THREADS * ST_PACKER_ROUNDS);
    failure = packer->toolchain->launch(packer->kernels, slot, NULL, NULL, 0, &call.launch, queue);
  }
  return failure;
}

/* What the fused kernel needs for a region: each of a thread's cells has a seat, and the region's record tells its
 * place and the seats of its neighbours. */
#include "codelets/emit/emit.h"

static const char *seat_beyond(const struct emitter *emitter, int link, int cell) {
  const struct gpu_tiling *tiling = &emitter->kernel->tiling;
  return format(emitter->arena, "(region[%d + thread] %s)",
                REGION_HEADER + ((1 + link / 2) * tiling->cells + cell) * tiling->threads,
                link % 2 ? ">> 16" : "& 65535");
}

/* Links that only walls need are fetched where they are used. */
const char *neighbour_seat(const struct emitter *emitter, struct link link, int cell) {
  int number = link_find(&emitter->links, link);
  return number < emitter->plain_links ? format(emitter->arena, "near%d_%d", number, cell)
                                       : seat_beyond(emitter, number, cell);
}

static void emit_seat(const struct emitter *emitter, int cell) {
  struct text *text = emitter->text;
  int seat = cell * emitter->kernel->tiling.threads;
  text_line(text, "const int place%d = region[%d + thread];", cell, REGION_HEADER + seat);
  text_line(text, "const idx x%dc = X_OF(place%d), y%dc = Y_OF(place%d);", cell, cell, cell, cell);
  text_line(text, "const idx column%d = AT_LEVEL(place%d);", cell, cell);
  text_line(text, "const int kept%d = %d + thread < region[%d]%s;", cell, seat, REGION_CORE,
            emitter->domain->cuts[0] ? format(emitter->arena, " && place%d >= from && place%d <= to", cell, cell) : "");
  for (int link = 0; link < emitter->plain_links; link++)
    text_line(text, "const int near%d_%d = %s;", link, cell, seat_beyond(emitter, link, cell));
}

void emit_region_seats(struct emitter *emitter) {
  const struct group *group = emitter->group;
  struct gpu_tiling *tiling = &emitter->kernel->tiling;
  struct lookup *table = region_table(emitter->lookups, group);
  emitter->links = links_followed(emitter->arena, group, 0, group->count, true);
  emitter->plain_links = links_followed(emitter->arena, group, 0, group->count, false).count;
  int record = region_record(tiling->threads * tiling->cells, emitter->links.count);
  if (table) tiling->across = (int64_t)(table->bytes / sizeof(int)) / record;
  else emitter->module->failure = "some cell has more neighbours in its rings than a region has room for";
  emitter->kernel->lookups[LOOKUP_LINKS] = table;
  text_line(emitter->text, "const int thread = ST_THREAD;");
  text_line(emitter->text, "ST_GLOBAL const int *const region = links + ST_GROUP %% %" PRId64 " * %dL;", tiling->across,
            record);
  if (tiling->flow.axis == 2)
    text_line(emitter->text, "const idx z0 = first + ST_GROUP / %" PRId64 " * %" PRId64 ";", tiling->across,
              tiling->core[2]);
  if (emitter->domain->cuts[0]) {
    text_line(emitter->text, "const int from = (int)call.launch.lo[0], to = (int)call.launch.hi[0];");
    text_line(emitter->text, "if (region[%d] > to || region[%d] < from) return;", REGION_FIRST, REGION_LAST);
  }
  for (int cell = 0; cell < tiling->cells; cell++) emit_seat(emitter, cell);
}

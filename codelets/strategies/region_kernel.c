/* Regions: the tile's kernel, where a region's record tells each cell's place and the local indices of its neighbours.
 */
#include "codelets/gpu/tile.h"
#include "codelets/strategies/region_table.h"

struct region {
  link_list links;
  int plain_links; /* the first so many are followed away from walls too */
  int record;
};

static struct region region_of(struct arena *arena, const struct group *group) {
  link_list links = links_followed(arena, group, 0, group->count, true);
  return (struct region){links, links_followed(arena, group, 0, group->count, false).count,
                         region_record(group->shape.threads[0] * group->shape.cells[0], links.count)};
}

static const char *look_up(struct arena *arena, const struct gpu_tiling *tiling, int link, int cell) {
  return format(arena, link % 2 ? "st_high_half(region[%d + thread])" : "st_low_half(region[%d + thread])",
                REGION_HEADER + ((1 + link / 2) * tiling->cells + cell) * tiling->threads);
}

/* Links that only walls need are looked up where they are used. */
static const char *linked_element(const struct patch *patch, int value, int age, struct link link) {
  const struct region *region = patch->context;
  struct arena *arena = patch->emitter->arena;
  int number = link_find(&region->links, link);
  return format(arena, "shared[%s]",
                folded(arena, "%s + %s", slot_start(patch, value, age),
                       number < region->plain_links ? format(arena, "near%d_%d", number, patch->cell)
                                                    : look_up(arena, patch->tiling, number, patch->cell)));
}

static const char *element(struct patch *patch, int value, int age, const struct instruction *read,
                           const int64_t offset[AXES]) {
  if (read->op == OP_GATHER && patch->emitter->group->grid->mesh->distance)
    return linked_element(patch, value, age, (struct link){.edge = read->table});
  if (offset[0] || offset[1])
    return linked_element(patch, value, age, (struct link){(int)offset[0], (int)offset[1], 0});
  return register_element(patch, value, age, patch->cell);
}

static void locate_cell(const struct tile_emitter *tile, int cell) {
  const struct region *region = tile->context;
  struct text *text = tile->text;
  int first = cell * tile->tiling->threads;
  text_line(text, "const int place%d = region[%d + thread];", cell, REGION_HEADER + first);
  text_line(text, "const idx x_%d = X_OF(place%d), y_%d = Y_OF(place%d);", cell, cell, cell, cell);
  text_line(text, "const idx column%d = AT_LEVEL(place%d);", cell, cell);
  text_line(text, "const int kept%d = %s < region[%d]%s;", cell, plus(tile->arena, "thread", first), REGION_CORE,
            tile->emitter->group->placement->cuts[0]
                ? format(tile->arena, " && place%d >= from && place%d <= to", cell, cell)
                : "");
  for (int link = 0; link < region->plain_links; link++)
    text_line(text, "const int near%d_%d = %s;", link, cell, look_up(tile->arena, tile->tiling, link, cell));
}

static void locate(const struct tile_emitter *tile) {
  const struct region *region = tile->context;
  int64_t across = tile->emitter->kernel->needs.cover.across;
  text_line(tile->text, "const int thread = ST_THREAD;");
  text_line(tile->text, "ST_GLOBAL const int *const region = links + ST_GROUP %% %" PRId64 " * %dL;", across,
            region->record);
  if (tile->flow->axis == 2)
    text_line(tile->text, "const idx z0 = first + ST_GROUP / %" PRId64 " * %" PRId64 ";", across,
              tile->tiling->core[2]);
  if (tile->emitter->group->placement->cuts[0]) {
    text_line(tile->text, "const int from = (int)call.launch.lo[0], to = (int)call.launch.hi[0];");
    text_line(tile->text, "if (region[%d] > to || region[%d] < from) return;", REGION_FIRST, REGION_LAST);
  }
  for (int cell = 0; cell < tile->tiling->cells; cell++) locate_cell(tile, cell);
}

static const char *position(const struct tile_emitter *tile, int cell, int axis) {
  return format(tile->arena, "%c_%d", axis_letter(axis), cell);
}

static const char *is_clear(const struct tile_emitter *tile) {
  return format(tile->arena, "!region[%d]", REGION_WALLED);
}

static void emit(struct emitter *emitter) {
  static const struct tile_style style = {
      {.element = element, .publish = publish_in_plane}, locate, position, is_clear};
  struct region region = region_of(emitter->arena, emitter->group);
  emit_gpu_tile(emitter, &style, &region);
}

/* The scheduler can only estimate how many regions there are, and the table knows. */
static const char *tabulate(struct arena *scratch, struct lookups *lookups, struct kernel *kernel) {
  struct lookup *table = kernel->lookups[LOOKUP_LINKS] = region_table(lookups, kernel->group);
  if (!table) return "some cell has more neighbours in its rings than a region has room for";
  kernel->needs.cover.across = (int64_t)(table->bytes / sizeof(int)) / region_of(scratch, kernel->group).record;
  return NULL;
}

const struct generator region_generator = {emit, tabulate};

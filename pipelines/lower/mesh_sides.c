/* Which of a `boundary`'s rules are for which walls of a mesh. */
#include "pipelines/lower/mesh.h"

#include <ctype.h>
#include <string.h>

/* Without quotes, _ stands for any byte but a letter, a digit or -. */
static bool is_bare_spelling(const char *bare, const char *name) {
  for (; *name; name++, bare++)
    if (*bare != (!(*name & 0x80) && (isalnum((unsigned char)*name) || *name == '-') ? *name : '_')) return false;
  return !*bare;
}

/* A bare spelling gives way to a group that has that very name. */
static bool names_group(const struct mesh *mesh, const char *name, int group) {
  if (!strcmp(name, mesh->groups.at[group])) return true;
  if (!is_bare_spelling(name, mesh->groups.at[group])) return false;
  for (int other = 0; other < mesh->groups.count; other++)
    if (mesh->is_wall[other] && !strcmp(name, mesh->groups.at[other])) return false;
  return true;
}

static _Noreturn void refuse_side(struct lowering *lowering, const struct setting *rule) {
  const struct mesh *mesh = lowering->graph->domain.mesh;
  struct suggestion nearest = {.word = rule->name};
  struct text known = text_new(lowering->arena);
  for (int group = 0; group < mesh->groups.count; group++) {
    const char *name = mesh->groups.at[group];
    if (mesh->is_wall[group]) {
      suggestion_consider(&nearest, written_name(lowering->arena, name));
      text_print(&known, "%s ", written_name(lowering->arena, name));
    } else if (group && names_group(mesh, rule->name, group)) {
      setting_fail(rule, "this curve is no wall, so it takes no rule: it lies between cells%s",
                   mesh->copies.count ? ", or is periodic; `mesh.periodic = false` makes periodic curves walls" : "");
    }
  }
  const char *hint = suggestion_phrase(lowering->arena, &nearest);
  setting_fail(rule, "the mesh has no such side%s",
               *hint ? hint : format(lowering->arena, "; the known ones are: %sz z_lower z_upper", known.chars));
}

void expect_mesh_sides(struct lowering *lowering, const struct setting *boundary) {
  const struct mesh *mesh = lowering->graph->domain.mesh;
  for (int i = 0; i < boundary->items.count; i++) {
    const char *name = boundary->items.at[i]->name;
    bool known = !strcmp(name, "z") || !strcmp(name, "z_lower") || !strcmp(name, "z_upper");
    for (int group = 0; group < mesh->groups.count && !known; group++)
      known = mesh->is_wall[group] && names_group(mesh, name, group);
    if (!known) refuse_side(lowering, boundary->items.at[i]);
  }
}

static bool names_side(const struct mesh *mesh, const char *name, int side) {
  for (; side >= 0; side = mesh->sides.at[side].rest)
    if (names_group(mesh, name, mesh->sides.at[side].group)) return true;
  return false;
}

static _Noreturn void refuse_open_side(struct lowering *lowering, const struct mark *mark, int side) {
  const struct mesh *mesh = lowering->graph->domain.mesh;
  const struct setting *boundary = setting_find(mark->wall.like->setting, "boundary");
  struct text names = text_new(lowering->arena);
  for (; side >= 0; side = mesh->sides.at[side].rest)
    text_print(&names, "%s%s", names.length ? " or " : "",
               written_name(lowering->arena, mesh->groups.at[mesh->sides.at[side].group]));
  setting_fail(boundary ? boundary : mark->wall.owner->setting,
               "'%s' is read beyond the side %s, which has no boundary rule; give it one, such as \"neumann(0)\"",
               mark->wall.owner->name, names.chars);
}

/* Two rules agree if they give the same ghost, however they are spelt. */
struct side_rule side_rule(struct lowering *lowering, const struct mark *mark, int side) {
  struct setting *boundary = setting_find(mark->wall.like->setting, "boundary");
  bool by_side = boundary && boundary->kind == SETTING_GROUP;
  struct side_rule found = {0};
  for (int i = 0; boundary && i < (by_side ? boundary->items.count : 1); i++) {
    struct setting *rule = by_side ? boundary->items.at[i] : boundary;
    if (by_side && !names_side(lowering->graph->domain.mesh, rule->name, side)) continue;
    struct side_rule own = edge_rule(mark, rule);
    if (found.setting && own.ghost != found.ghost)
      setting_fail(rule, "some walls are in both %s and %s, whose rules differ; give each wall one rule",
                   written_name(lowering->arena, found.setting->name), written_name(lowering->arena, rule->name));
    found = own;
  }
  if (!found.setting) refuse_open_side(lowering, mark, side);
  return found;
}

/* A mark is an OP_WALL node that only tells `across` whose rules apply. It has no ghosts, and program_finish drops it.
 */
struct value add_mesh_walls(const struct scope *scope, struct wall_scope wall) {
  struct lowering *lowering = scope->lowering;
  struct value marked = wall.inner;
  for (int c = 0; c < marked.count; c++) {
    int node = marked.components[c].node;
    APPEND(lowering->arena, lowering->marks, (struct mark){*scope, wall, c});
    marked.components[c].node =
        graph_intern(lowering->graph, (struct node){.op = OP_WALL,
                                                    .args = {node},
                                                    .axis = EDGE_AXIS,
                                                    .mark = lowering->marks.count,
                                                    .wall = -1,
                                                    .single = node_at(lowering->graph, node)->single});
  }
  return marked;
}

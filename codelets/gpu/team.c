
#include "codelets/gpu/team.h"

enum { COUNTER_WORDS = 16 }; /* each team's counter has a cache line */

static void declare_workspace(struct emitter *emitter) {
  struct kernel *kernel = emitter->kernel;
  const struct shape *shape = &emitter->group->shape;
  int64_t teams = teams_at_once(emitter->module->machine, shape, shape->occupancy), elements = kernel->tiling.exchanged;
  kernel->most_groups = (int)teams * shape->team;
  kernel->zeroed_words += kernel->phases * teams * COUNTER_WORDS;
  kernel->workspace_words =
      kernel->zeroed_words + kernel->most_groups * elements * group_element_size(emitter->group) / sizeof(st_word);
  text_line(emitter->text,
            "st_arrivals met = 0, *const arrivals = tallies + %zu + (call.launch.phase * %" PRId64 " + team) * %d;",
            kernel->tally_words, teams, COUNTER_WORDS);
  text_line(emitter->text,
            "/* Cells that other workgroups read are also written here, where they lie as in shared memory. */");
  text_line(emitter->text, "real *const posted = (real *)(tallies + %zu) + ST_GROUP * %" PRId64 ";",
            kernel->zeroed_words, elements);
  text_line(emitter->text,
            "#define HELD_BY(holder) ((int)(holder) == member ? shared : posted + ((int)(holder) - member) * %" PRId64
            ")",
            elements);
}

void open_team(struct emitter *emitter) {
  const struct shape *shape = &emitter->group->shape;
  text_line(emitter->text, "const int member = ST_GROUP %% %d, team = ST_GROUP / %d;", shape->team, shape->team);
  if (shape->cluster)
    text_line(emitter->text, "#define HELD_BY(holder) ((const real *)st_cluster_memory(shared, holder))");
  else declare_workspace(emitter);
  /* A workgroup's shared memory may be read only once it has started. */
  if (shape->cluster && emitter->kernel->tiling.exchanged) emit_barrier(emitter, THROUGH_SHARED_MEMORY);
  text_line(emitter->text, "for (int tile = team;; tile += call.launch.groups / %d) {", shape->team);
}

void close_team(const struct emitter *emitter) {
  text_line(emitter->text, "}");
  text_line(emitter->text, "#undef HELD_BY");
}

void emit_barrier(const struct emitter *emitter, enum handover handover) {
  const struct shape *shape = &emitter->group->shape;
  if (!shape->team) text_line(emitter->text, "st_barrier();");
  else if (!shape->cluster) text_line(emitter->text, "ST_TEAM_BARRIER(arrivals, met += %d);", shape->team);
  else text_line(emitter->text, "st_cluster_barrier%s();", handover == THROUGH_ARRAYS ? "_for_arrays" : "");
}

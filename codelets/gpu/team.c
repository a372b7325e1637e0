
#include "codelets/gpu/team.h"

static void declare_workspace(struct emitter *emitter) {
  const struct kernel *kernel = emitter->kernel;
  int64_t teams = kernel->needs.together / kernel->needs.cover.groups_per_tile, elements = kernel->needs.posted;
  text_line(emitter->text,
            "st_arrivals awaited_count = 0, *const arrivals = tallies + %zu + (call.launch.phase * %" PRId64
            " + team) * %d;",
            kernel->needs.tally_words, teams, COUNTER_WORDS);
  text_line(emitter->text,
            "/* Cells that other workgroups read are also written here, where they lie as in shared memory. */");
  text_line(emitter->text, "real *const posted = (real *)(tallies + %zu) + ST_GROUP * %" PRId64 ";",
            kernel->needs.zeroed_words, elements);
  text_line(emitter->text,
            "#define HELD_BY(holder) ((int)(holder) == member ? shared : posted + ((int)(holder) - member) * %" PRId64
            ")",
            elements);
}

void open_team(struct emitter *emitter, bool exchanges) {
  const struct shape *shape = &emitter->group->shape;
  text_line(emitter->text, "const int member = ST_GROUP %% %d, team = ST_GROUP / %d;", shape->team, shape->team);
  if (shape->cluster)
    text_line(emitter->text, "#define HELD_BY(holder) ((const real *)st_cluster_memory(shared, holder))");
  else declare_workspace(emitter);
  /* A workgroup's shared memory may be read only once it has started. */
  if (shape->cluster && exchanges) emit_barrier(emitter, THROUGH_SHARED_MEMORY);
  text_line(emitter->text, "for (int tile = team;; tile += call.launch.groups / %d) {", shape->team);
}

void close_team(const struct emitter *emitter) {
  text_line(emitter->text, "}");
  text_line(emitter->text, "#undef HELD_BY");
}

void emit_barrier(const struct emitter *emitter, enum handover handover) {
  const struct shape *shape = &emitter->group->shape;
  if (!shape->team) text_line(emitter->text, "st_barrier();");
  else if (!shape->cluster) text_line(emitter->text, "ST_TEAM_BARRIER(arrivals, awaited_count += %d);", shape->team);
  else text_line(emitter->text, "st_cluster_barrier%s();", handover == THROUGH_ARRAYS ? "_for_arrays" : "");
}

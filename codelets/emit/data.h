/* Tables, profiles, point sources and probes, as kernels spell them. */
#ifndef CODELETS_EMIT_DATA_H
#define CODELETS_EMIT_DATA_H

#include "codelets/emit/emit.h"

static inline bool is_probe(const struct group *group, const struct group_value *value) {
  return node_at(group->graph, value->node)->op == OP_PROBE;
}

static inline bool has_points(const struct emitter *emitter) {
  return emitter->kernel->data.points[ST_SOURCES] || emitter->kernel->data.points[ST_PROBES];
}

const char *table_value(const struct emitter *emitter, const struct instruction *table, const char *argument);

const char *profile_value(const struct site *site, const struct instruction *profile);

static inline bool is_shifted(const struct view *view) {
  return view->scale[0] == 1 && view->scale[1] == 1 && view->scale[2] == 1;
}

/* A source's index and amounts, and the point that an instruction reads, as arguments. */
const char *spread_arguments(const struct site *site, const struct instruction *spread, const char *const at[AXES]);
/* Those of the row that it reads, which are 0 if the source has no cell there. */
const char *spread_segments(const struct site *site, const struct instruction *spread);
const char *spread_value(const struct site *site, const struct instruction *spread, int index);

const char *probe_index(const struct emitter *emitter, const struct group_value *probe);
/* A probe's index, and where its samples go, as arguments. */
const char *probe_arguments(const struct emitter *emitter, const struct group_value *probe);
/* Keeps a value if the site's point is probed, and `condition` holds or is empty. */
void emit_probe(const struct site *site, const struct group_value *probe, const char *value, const char *condition);

/* For a GPU: a test that a box holds no point that feels a source or is probed, joined to `condition` unless that is
 * empty. Only the axes with a `first` count. */
const char *and_far_from_points(const struct emitter *emitter, const char *condition, const char *const first[AXES],
                                const int64_t count[AXES]);

#endif

/* Tables, sources and time series. */
#ifndef PIPELINES_LOWER_DATA_H
#define PIPELINES_LOWER_DATA_H

#include "pipelines/lower/lower.h"

/* tables.c. The number of a table's data, which is read when first needed. */
int table_data(struct lowering *lowering, struct setting *table);
int build_on_data(struct graph *graph, enum op op, int data, int argument);
int build_table(struct graph *graph, int data, int argument);
/* A file that the run must not overwrite, and that all ranks must agree on. */
struct named_file read_data_path(struct lowering *lowering, struct setting *file);

/* sources.c. Positions as a list, a line or a file. */
struct rows read_positions(struct lowering *lowering, struct setting *points, bool may_wrap);
/* An OP_POINTS node. */
int points_at(struct lowering *lowering, struct rows positions, int weight);
/* The location that an expression will turn out to have, as a node. */
int open_location(struct lowering *lowering);
int inverse_volume(struct lowering *lowering);
/* With no components, if there is no source of that name. */
struct value source_value(const struct scope *scope, const struct expression *name);
/* Lowers each once, so that an unused one is checked too. */
void check_sources(const struct scope *scope);

/* time_series.c. A field's values at a time, with no location yet; and a source's. */
struct value series_value(struct lowering *lowering, const struct symbol *field, int time);
int spread_series(struct lowering *lowering, struct setting *group, int points, int time);

#endif

/* From settings to a checked pipeline. The runtime includes nothing else of this folder. */
#ifndef PIPELINES_PIPELINE_H
#define PIPELINES_PIPELINE_H

#include "pipelines/product/product.h"

struct pipeline *pipeline_lower(struct arena *arena, struct setting *root, const struct hosting *hosting);

/* A table of the named methods. */
void describe_methods(struct text *text, bool json);

#endif

/* Orders in which the cells of a plane can lie in memory. */
#ifndef SUPPORT_ORDER_H
#define SUPPORT_ORDER_H

#include "support/arena.h"

#include <stdint.h>

/* The default is a grid's own addressing, and on a mesh the order of Cuthill and McKee. */
enum storage { STORAGE_DEFAULT, STORAGE_ROW, STORAGE_ZCURVE, STORAGE_STRETCHED };
#define STORAGE_NAMES "default row zcurve stretched_zcurve"

/* Gives the column and row of a cell. */
typedef void cell_locator(const void *context, int cell, uint32_t position[2]);

/* The cell at each place. */
int *order_along_curve(struct arena *arena, enum storage storage, int count, cell_locator *locate, const void *context);

#endif

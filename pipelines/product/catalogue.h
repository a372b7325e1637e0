/* What each named array of a pipeline is, for files and for host programs. */
#ifndef PIPELINES_PRODUCT_CATALOGUE_H
#define PIPELINES_PRODUCT_CATALOGUE_H

#include "pipelines/product/outputs.h"

struct named_array {
  struct variable variable;
  const char *declared;            /* the field or task that it is a piece of */
  const char *units, *description; /* or NULL */
  int component, components;
  int part; /* 0 of a real value; or 1 and 2 for a complex one's */
  int rank, subscripts[MOST_INDICES];
  const char *indices[MOST_INDICES];
  const struct program *program; /* that computes it for a host; or NULL */
};

/* A task that a host cannot read, and why. */
struct refusal {
  const char *declared, *message;
};

/* The fields come first, by slot; then the tasks that outputs write; and then those that a host may read. */
struct catalogue {
  LIST(struct named_array) listings;
  int first_readable;
  LIST(const struct program *) programs; /* of the last kind */
  LIST(struct refusal) refusals;
};

static inline const struct named_array *listing_of(const struct catalogue *catalogue, int slot) {
  if (slot < catalogue->listings.count && catalogue->listings.at[slot].variable.slot == slot)
    return &catalogue->listings.at[slot];
  for (int i = catalogue->listings.count - 1; i >= 0; i--)
    if (catalogue->listings.at[i].variable.slot == slot) return &catalogue->listings.at[i];
  return NULL;
}

#endif

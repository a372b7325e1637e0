/* Indices, and the names that stand for several fields or tasks: arrays, and complex fields. Each member, and each
 * part of one, is a symbol like any other. A member has its own copy of the settings, in which its indices have values.
 */
#ifndef PIPELINES_LOWER_FAMILIES_H
#define PIPELINES_LOWER_FAMILIES_H

#include "pipelines/lower/lowering.h"

struct index {
  struct setting *setting;
  int count; /* 0 until it is needed */
};

struct family {
  struct setting *setting;
  enum symbol_kind kind;
  int rank;
  const struct index *indices[MOST_INDICES];
  int parts;        /* 2 for complex fields */
  int first, count; /* of its symbols, with the last index fastest but for the part */
};

struct member {
  const struct family *family;
  int subscripts[MOST_INDICES];
};

/* families.c */
void declare_indices(struct lowering *lowering);
struct index *find_index(const struct lowering *lowering, const char *name);
int index_count(struct lowering *lowering, struct index *index);
/* Does nothing, and returns false, for a field or task that is one symbol. */
bool declare_family(struct lowering *lowering, struct setting *setting, enum symbol_kind kind);
const struct family *find_family(const struct lowering *lowering, const char *name);
/* The value of an index in the member whose setting holds this name, or -1. */
int index_in_member(const struct expression *name);
bool is_declared_complex(const struct setting *setting);
/* Both parts of a member, given its first symbol. */
struct value member_value(const struct scope *scope, struct symbol *first);

/* subscripts.c */
struct value lower_subscript(const struct scope *scope, const struct expression *subscript);
struct value lower_fold(const struct scope *scope, const struct expression *fold);
/* A constant whole number below `count`. `what` names the things counted. */
int lower_position(const struct scope *scope, const struct expression *at, int count, const char *what);
/* How many axes a vector or a subscript can have. */
int axis_count(struct lowering *lowering);

/* The fields or tasks that a setting names: "u", a whole array "f", or a member "f{q}" or "f_1". */
struct symbol_range {
  struct symbol *first;
  int count;
};
struct symbol_range named_symbols(struct lowering *lowering, struct setting *setting);

#endif

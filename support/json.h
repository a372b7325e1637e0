/* Jansson's values, owned by arenas. Every reference here is borrowed, so pack values with "O". */
#ifndef SUPPORT_JSON_H
#define SUPPORT_JSON_H

#include "support/text.h"

#include <jansson.h>

/* For print_json. The first keeps every bit of a number; with the second, a rounded one shows no more digits. */
enum { JSON_EXACT_LINE = 0, JSON_FOR_EDITING = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };

json_t *pack_json(struct arena *arena, const char *format, ...);

/* In text that is not UTF-8, all but ASCII becomes "?". */
json_t *string_json(struct arena *arena, const char *string);

/* Null unless the number is finite. `rounding` is a conversion of printf's, such as "%.4g". */
json_t *number_json(struct arena *arena, double number);
json_t *rounded_json(struct arena *arena, const char *rounding, double number);

void set_json(struct arena *arena, json_t *object, const char *key, json_t *value);
void append_json(struct arena *arena, json_t *array, json_t *value);

/* Ends with a line break. */
void print_json(struct text *text, const json_t *value, size_t style);

/* Reads a file's text, which may hold comments and trailing commas. All numbers are reals. */
json_t *parse_json(struct arena *arena, const char *path, const char *source);

#endif

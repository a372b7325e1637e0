/* The table that `stpipe methods` prints. */
#include "pipelines/methods/methods.h"
#include "pipelines/pipeline.h"
#include "support/json.h"

static void set_numbers(struct arena *arena, json_t *object, const char *name, const double *numbers, int count) {
  if (!numbers) return;
  json_t *array = pack_json(arena, "[]");
  for (int i = 0; i < count; i++) append_json(arena, array, number_json(arena, numbers[i]));
  set_json(arena, object, name, array);
}

static json_t *method_json(struct arena *arena, const struct method *method) {
  json_t *object = pack_json(arena, "{si si}", "order", method->order, "embedded_order", method->embedded_order);
  if (method_is_stabilised(method->form)) return object;
  set_numbers(arena, object, "a", method->a, method->stages * method->stages);
  set_numbers(arena, object, "a_implicit", method->a_implicit, method->stages * method->stages);
  set_numbers(arena, object, "b", method->b, method->stages);
  set_numbers(arena, object, "c", method->c, method->stages);
  set_numbers(arena, object, "b_embedded", method->b_embedded, method->stages);
  return object;
}

static void print_row(struct text *text, const struct method *method) {
  const char *stages = method_is_stabilised(method->form) ? "any" : format(text->arena, "%d", method->stages);
  text_print(text, "%-20s %6s %6d", method->name, stages, method->order);
  if (method->a_implicit) text_print(text, "  IMEX, for `implicit`%s", method->b_embedded ? ";" : "");
  if (method->b_embedded) text_print(text, "  a pair, for error control; embedded order %d", method->embedded_order);
  if (method->form == FORM_TWO_REGISTERS) text_print(text, "  2N storage");
  if (method_is_stabilised(method->form))
    text_print(text, "  stabilised, for diffusion%s", method->embedded_order ? "; has error control" : "");
  text_print(text, "\n");
}

void describe_methods(struct text *text, bool json) {
  json_t *methods = pack_json(text->arena, "{}");
  if (!json) text_print(text, "method               stages  order\n");
  for (int i = 0; i < method_count(); i++) {
    struct method method = named_method(text->arena, i, 2);
    if (json) set_json(text->arena, methods, method.name, method_json(text->arena, &method));
    else print_row(text, &method);
  }
  if (json) print_json(text, methods, JSON_EXACT_LINE);
}

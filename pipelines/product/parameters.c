#include "pipelines/product/parameters.h"

static void print_entry(struct text *text, const struct entry *entry) {
  if (entry->is_complex) text_print(text, "\"%.17g + %.17gj\"", entry->real, entry->imaginary);
  else if (!entry->is_list) text_print(text, "%.17g", entry->real);
  if (!entry->is_list) return;
  text_print(text, "(");
  for (int i = 0; i < entry->count; i++) {
    text_print(text, "%s", i ? ", " : "");
    print_entry(text, &entry->entries[i]);
  }
  text_print(text, ")");
}

const char *parameter_text(struct arena *arena, const struct graph *graph, const struct named_parameter *parameter) {
  struct entry number = {.is_complex = parameter->imaginary,
                         .real = node_at(graph, parameter->node)->value,
                         .imaginary = node_at(graph, parameter->imaginary)->value};
  struct text text = text_new(arena);
  print_entry(&text,
              parameter->list ? parameter->list : &(struct entry){.is_list = true, .count = 1, .entries = &number});
  return text.chars;
}

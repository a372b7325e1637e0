#include "support/text.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t plain_locale;

static void create_plain_locale(void) { plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

locale_t use_plain_locale(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_plain_locale);
  return uselocale(plain_locale);
}

struct text text_new(struct arena *arena) {
  enum { FIRST_CAPACITY = 48 };
  return (struct text){.arena = arena, .chars = NEW(arena, char, FIRST_CAPACITY), .capacity = FIRST_CAPACITY};
}

void text_reserve(struct text *text, size_t extra) {
  if (text->length + extra < text->capacity) return;
  size_t capacity = GREATER(2 * text->capacity, text->length + extra + 1);
  text->chars = memcpy(NEW(text->arena, char, capacity), text->chars, text->length);
  text->capacity = capacity;
}

void text_append(struct text *text, const char *chars, size_t length) {
  text_reserve(text, length);
  memcpy(text->chars + text->length, chars, length);
  text->length += length;
  text->chars[text->length] = '\0';
}

static size_t print_at_end(struct text *text, const char *format, va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  locale_t previous = use_plain_locale();
  int length = vsnprintf(text->chars + text->length, text->capacity - text->length, format, copy);
  uselocale(previous);
  va_end(copy);
  return GREATER(length, 0);
}

void text_vprint(struct text *text, const char *format, va_list arguments) {
  size_t length = print_at_end(text, format, arguments);
  if (text->length + length >= text->capacity) {
    text_reserve(text, length);
    print_at_end(text, format, arguments);
  }
  text->length += length;
}

void text_print(struct text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprint(text, format, arguments);
  va_end(arguments);
}

void text_line(struct text *text, const char *format, ...) {
  text->depth -= format[0] == '}';
  text_print(text, "%*s", 2 * text->depth, "");
  va_list arguments;
  va_start(arguments, format);
  text_vprint(text, format, arguments);
  va_end(arguments);
  text->depth += text->length && text->chars[text->length - 1] == '{';
  text_append(text, "\n", 1);
}

char *format(struct arena *arena, const char *format, ...) {
  struct text text = text_new(arena);
  va_list arguments;
  va_start(arguments, format);
  text_vprint(&text, format, arguments);
  va_end(arguments);
  return text.chars;
}

double parse_number(const char *start, const char **end) {
  char *stop = NULL;
  locale_t previous = use_plain_locale();
  double number = strtod(start, &stop);
  uselocale(previous);
  *end = stop;
  return number;
}

enum { LONGEST_WORD = 63 };

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static int edit_distance(const char *a, const char *b) {
  int rows = (int)strnlen(a, LONGEST_WORD), columns = (int)strnlen(b, LONGEST_WORD);
  int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
  for (int i = 0; i <= rows; i++)
    for (int j = 0; j <= columns; j++) {
      if (!i || !j) {
        cost[i][j] = i + j;
        continue;
      }
      int best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
      best = LESSER(best, LESSER(cost[i - 1][j], cost[i][j - 1]) + 1);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) best = LESSER(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  return cost[rows][columns];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate) {
  int distance = is_other_word_for(suggestion->word, candidate) ? -1 : edit_distance(suggestion->word, candidate);
  if (suggestion->best && distance >= suggestion->distance) return;
  suggestion->best = candidate;
  suggestion->distance = distance;
}

const char *suggestion_phrase(struct arena *arena, const struct suggestion *suggestion) {
  if (!suggestion->best || 2 * (size_t)GREATER(suggestion->distance, 0) > strlen(suggestion->word)) return "";
  return format(arena, "; did you mean '%s'?", suggestion->best);
}

/* A growing string, and conversions that ignore the locale. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "support/arena.h"

#include <locale.h>
#include <stdarg.h>

struct text {
  struct arena *arena;
  char *chars; /* always terminated */
  size_t length, capacity;
  int depth; /* indentation of text_line */
};

struct text text_new(struct arena *arena);
void text_reserve(struct text *text, size_t more);
void text_append(struct text *text, const char *chars, size_t length);
void text_print(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprint(struct text *text, const char *format, va_list arguments);

/* One line of code, indented by the braces that open and close lines. */
void text_line(struct text *text, const char *format, ...) PRINTF_LIKE(2);

char *format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Switches this thread alone to the C locale, and returns what to give uselocale afterwards. */
locale_t use_plain_locale(void);

/* strtod with a decimal point. */
double parse_number(const char *start, const char **end);

/* other_words.c. Whether another program has this word for one of ours. */
bool is_other_word_for(const char *word, const char *ours);

/* Keeps the candidate closest to a misspelt word, or that means the same. Start from {.word = ...}. */
struct suggestion {
  const char *word, *best;
  int distance;
};
void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* "; did you mean 'x'?", or nothing if no candidate was close. */
const char *suggestion_phrase(struct arena *arena, const struct suggestion *suggestion);

#endif

#include "codelets/emit/sections.h"

#include "support/hash.h"

#include <ctype.h>
#include <string.h>

#define OPENING "/* For: "
#define CLOSING " */\n"

struct section {
  char *words, *text;
  bool needed;
};
typedef LIST(struct section) section_list;

void begin_section(struct text *text, const char *words) { text_print(text, OPENING "%s" CLOSING, words); }

static section_list split_sections(struct arena *arena, const char *offered) {
  section_list sections = {0};
  for (const char *at = strstr(offered, OPENING); at;) {
    const char *words = at + strlen(OPENING), *end = strstr(words, CLOSING), *text = end + strlen(CLOSING);
    at = strstr(text, OPENING);
    APPEND(arena, sections,
           (struct section){arena_string(arena, words, end - words),
                            .text = arena_string(arena, text, at ? (size_t)(at - text) : strlen(text))});
  }
  return sections;
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static void note_words(struct table *words, const char *text) {
  while (*text) {
    size_t length = 0;
    while (is_word_character(text[length])) length++;
    if (length) table_put(words, text, length, 0);
    text += GREATER(length, 1);
  }
}

static bool is_called_for(const struct table *used, const char *words) {
  for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
    if (table_get(used, words, length) >= 0) return true;
  return false;
}

const char *needed_sections(struct arena *arena, const char *offered, const char *code) {
  section_list sections = split_sections(arena, offered);
  struct table used = {.arena = arena};
  note_words(&used, "all");
  note_words(&used, code);
  for (bool grown = true; grown;) {
    grown = false;
    for (struct section *section = sections.at; section < sections.at + sections.count; section++) {
      if (section->needed || !is_called_for(&used, section->words)) continue;
      grown = section->needed = true;
      note_words(&used, section->text);
    }
  }
  struct text text = text_new(arena);
  for (int i = 0; i < sections.count; i++)
    if (sections.at[i].needed) text_append(&text, sections.at[i].text, strlen(sections.at[i].text));
  return text.chars;
}

void define_macro(struct text *text, const char *format, ...) {
  struct text macro = text_new(text->arena);
  va_list arguments;
  va_start(arguments, format);
  text_vprint(&macro, format, arguments);
  va_end(arguments);
  begin_section(text, arena_string(text->arena, macro.chars, strcspn(macro.chars, "( ")));
  text_print(text, "#define %s\n", macro.chars);
}

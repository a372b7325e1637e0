#include "io/files/columns.h"

#include "support/files.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { MOST_BYTES = 1 << 27, LONGEST_NUMBER = 64, KEPT_CELLS = 2, SAMPLED_LINES = 1000 };

struct cell {
  const char *start;
  int length;
};

struct line {
  struct cell cells[KEPT_CELLS];
  int count; /* of cells that are not empty */
};

struct reader {
  struct arena *arena;
  const char *place, *path;
  LIST(const char *) lines;
  char separator;
  /* The first lines that have a decimal point, a comma that can only be decimal, and one that may part thousands. */
  int point, comma, doubtful_comma;
};

static _Noreturn void refuse(const struct reader *reader, int line, const char *cause) {
  fail(reader->arena->error, FAULT_INPUT, "%s%s:%d: %s", reader->place, reader->path, line, cause);
}

/* Word processors and spreadsheets have their own minus signs, spaces and quotes. Each keeps its length. */
static void make_plain(char *text) {
  static const char *const forms[][2] = {
      {"\xEF\xBB\xBF", "   "},    {"\xE2\x88\x92", "\1\1-"},  {"\xE2\x80\x93", "\1\1-"},
      {"\xC2\xA0", "  "},         {"\xE2\x80\xAF", "   "},    {"\xE2\x80\x8B", "\1\1\1"},
      {"\xE2\x80\x9C", "\1\1\""}, {"\xE2\x80\x9D", "\1\1\""}, {"\x1A", " "}};
  for (int i = 0; i < COUNT_OF(forms); i++)
    for (char *at = text; (at = strstr(at, forms[i][0]));) memcpy(at, forms[i][1], strlen(forms[i][1]));
  char *kept = text;
  for (; *text; text++)
    if (*text != '\1') *kept++ = *text;
  *kept = 0;
}

/* A comment follows a space or begins its line, so that a spreadsheet's #N/A is none. */
static void drop_comment(char *line) {
  for (char *c = line; *c; c++)
    if ((strchr("#%!", *c) || (c[0] == '/' && c[1] == '/')) && (c == line || strchr(" \t\"", c[-1]))) {
      *c = 0;
      return;
    }
}

static void split_lines(struct reader *reader, char *text) {
  while (*text) {
    char *end = text + strcspn(text, "\r\n"), *next = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
    *end = 0;
    drop_comment(text);
    APPEND(reader->arena, reader->lines, text);
    text = next;
  }
}

static struct line split_cells(const char *text, char separator) {
  struct line line = {0};
  while (*text) {
    const char *start = text, *end;
    for (bool quoted = false; *text; text++) {
      quoted ^= *text == '"';
      if (!quoted && (*text == separator || (separator == ' ' && *text == '\t'))) break;
    }
    for (end = text; end > start && strchr(" \t\"'", end[-1]);) end--;
    while (start < end && strchr(" \t\"'", *start)) start++;
    if (start < end && line.count < KEPT_CELLS) line.cells[line.count] = (struct cell){start, (int)(end - start)};
    line.count += start < end;
    text += *text != 0;
  }
  return line;
}

/* NaN if it is none. Fortran writes its exponents with a D. */
static double number_in(struct cell cell) {
  char plain[LONGEST_NUMBER + 1] = "";
  if (!cell.length || cell.length > LONGEST_NUMBER) return NAN;
  for (int i = 0; i < cell.length; i++) {
    char c = cell.start[i];
    if (!strchr("0123456789+-.,eEdD", c)) return NAN;
    plain[i] = (char)(c == ',' ? '.' : c == 'd' || c == 'D' ? 'e' : c);
  }
  const char *end;
  double number = parse_number(plain, &end);
  return *end || !isfinite(number) ? NAN : number;
}

static bool is_row(const struct line *line) {
  return line->count >= 2 && !isnan(number_in(line->cells[0])) && !isnan(number_in(line->cells[1]));
}

/* The one under which most lines begin with two numbers. */
static char choose_separator(const struct reader *reader) {
  char best = ',';
  int most = 0;
  for (const char *separator = ";\t|, "; *separator; separator++) {
    int rows = 0;
    for (int i = 0, seen = 0; i < reader->lines.count && seen<SAMPLED_LINES; i++, seen += rows> 0) {
      struct line line = split_cells(reader->lines.at[i], *separator);
      rows += is_row(&line);
    }
    if (rows > most) best = *separator;
    most = GREATER(most, rows);
  }
  return best;
}

static void note_marks(struct reader *reader, struct cell cell, int line) {
  const char *comma = memchr(cell.start, ',', cell.length), *digits = cell.start + strspn(cell.start, "+-");
  bool may_part_thousands = comma && cell.start + cell.length == comma + 4 && strspn(comma + 1, "0123456789") == 3 &&
                            comma > digits && comma <= digits + 3 && *digits != '0';
  int *first = may_part_thousands                     ? &reader->doubtful_comma
               : comma                                ? &reader->comma
               : memchr(cell.start, '.', cell.length) ? &reader->point
                                                      : NULL;
  if (first && !*first) *first = line;
}

static void check_marks(const struct reader *reader) {
  if (reader->point && reader->comma)
    refuse(reader, reader->point,
           format(reader->arena,
                  "this has a decimal point, but line %d has a decimal comma; use one of them throughout, "
                  "and no separators of thousands",
                  reader->comma));
  if (reader->doubtful_comma && !reader->comma)
    refuse(
        reader, reader->doubtful_comma,
        "the comma in this number may be decimal, or may separate thousands; use a decimal point, and no separators");
}

static struct text_row read_row(struct reader *reader, const struct line *line, int number) {
  struct text_row row = {.line = number};
  for (int i = 0; i < LESSER(line->count, KEPT_CELLS); i++) {
    struct cell cell = line->cells[i];
    row.numbers[i] = number_in(cell);
    if (isnan(row.numbers[i]))
      refuse(reader, number,
             format(reader->arena, "'%.*s' is not a plain, finite number", LESSER(cell.length, LONGEST_NUMBER),
                    cell.start));
    note_marks(reader, cell, number);
  }
  if (line->count != 2)
    refuse(reader, number,
           format(reader->arena, "a table has two columns, and this line has %d%s", line->count,
                  line->count > 2 && reader->separator == ',' ? "; beside decimal commas, separate them with ;" : ""));
  return row;
}

static char *read_text(const struct reader *reader) {
  size_t length = 0;
  char *text = read_file(reader->arena, reader->path, MOST_BYTES, &length);
  const char *cause = !text ? strerror(errno)
                      : !strncmp(text, "PK\3\4", 4) || !strncmp(text, "\xD0\xCF", 2)
                          ? "it is a workbook or an archive; save it as CSV"
                      : strlen(text) < length ? "it is UTF-16, or no text at all; save it as CSV in UTF-8, or as .npy"
                                              : NULL;
  if (cause) fail(reader->arena->error, FAULT_INPUT, "%scannot read %s: %s", reader->place, reader->path, cause);
  return text;
}

/* A heading does not begin with a number, so a first row that is mistyped does not pass for one. */
static bool is_heading(const struct line *line) {
  struct cell first = line->cells[0];
  bool looks_numeric = strspn(first.start, "+-.") < (size_t)first.length &&
                       strchr("0123456789", first.start[strspn(first.start, "+-.")]);
  return isnan(number_in(first)) && !(looks_numeric && line->count == 2 && !isnan(number_in(line->cells[1])));
}

text_row_list read_columns(struct arena *arena, const char *place, const char *path) {
  struct reader reader = {.arena = arena, place, path};
  char *text = read_text(&reader);
  text_row_list rows = {0};
  make_plain(text);
  split_lines(&reader, text);
  reader.separator = choose_separator(&reader);
  for (int i = 0; i < reader.lines.count; i++) {
    struct line line = split_cells(reader.lines.at[i], reader.separator);
    if (line.count && (rows.count || !is_heading(&line))) APPEND(arena, rows, read_row(&reader, &line, i + 1));
  }
  check_marks(&reader);
  return rows;
}

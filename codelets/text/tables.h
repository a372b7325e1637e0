/* Neighbours through tables. A place is a cell's position within a level. */
#ifndef ST_GLOBAL
#define ST_GLOBAL
#define ST_LOCAL
#endif

/* For: st_entry */
/* `pitch` is the length of a column. `width` is that of a compressed table's rows, and 0 for a plain table. */
ST_FUNCTION int st_entry(ST_GLOBAL const int *ST_RESTRICT links, int pitch, int width, int column, int place) {
  return width ? links[pitch + links[place] * width + column] : links[column * pitch + place];
}

/* For: st_follow */
ST_FUNCTION int st_follow(ST_GLOBAL const int *ST_RESTRICT links, int pitch, int width, int column, int place) {
  return place + st_entry(links, pitch, width, column, place);
}

/* For: st_low_half st_high_half */
/* A word may hold two local indices. */
ST_FUNCTION int st_low_half(int word) { return word & 65535; }
ST_FUNCTION int st_high_half(int word) { return word >> 16; }

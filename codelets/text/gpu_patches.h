/* Moving a thread's cells. Neighbours travel to and from memory in one instruction. */
typedef struct ST_ALIGNED(sizeof(real)) {
  real cells[1];
} st_vector1;
typedef struct ST_ALIGNED(2 * sizeof(real)) {
  real cells[2];
} st_vector2;
typedef struct ST_ALIGNED(16) {
  real cells[4];
} st_vector4;

#define ST_COPY(count, to, from) ST_UNROLL for (int i = 0; i < (count); i++)(to)[i] = (from)[i]
#define ST_LOAD(count, to, from)                                                                                       \
  do {                                                                                                                 \
    const st_vector##count moved = *(const st_vector##count *)(from);                                                  \
    ST_COPY(count, to, moved.cells);                                                                                   \
  } while (0)
#define ST_STORE(count, to, from)                                                                                      \
  do {                                                                                                                 \
    st_vector##count moved;                                                                                            \
    ST_COPY(count, moved.cells, from);                                                                                 \
    *(st_vector##count *)(to) = moved;                                                                                 \
  } while (0)

/* What a dialect need not spell, if it has nothing special. */
#ifndef ST_GLOBAL
#define ST_GLOBAL
#define ST_LOCAL
#endif
#ifndef ST_OPENING
#define ST_OPENING(threads)
#define ST_LANES_PARAMETER
#define ST_LANES_ARGUMENT
#endif
/* For: st_request st_send_requests st_await_requests */
#ifndef st_request
#define st_request(bytes, to, from) ST_COPY((int)((bytes) / sizeof(real)), to, from)
#define st_send_requests()
#define st_await_requests(pending)
#endif

/* For: st_divide */
#ifndef st_divide
#define st_divide(a, b, doubt) ((a) / (b))
#endif

/* For: st_root */
#ifndef st_root
#define st_root(a, doubt) sqrt(a)
#endif

/* For: st_dividef */
#ifndef st_dividef
#define st_dividef(a, b, doubt) ((a) / (b))
#endif

/* For: st_rootf */
#ifndef st_rootf
#define st_rootf(a, doubt) sqrtf(a)
#endif

/* For: ST_COPY */
/* Moving a thread's cells. Neighbours travel to and from memory in one instruction. */
#define ST_COPY(count, to, from) ST_UNROLL for (int i = 0; i < (count); i++)(to)[i] = (from)[i]

/* For: ST_AGE */
/* Moves a queue on by a turn. Its head is cleared, so that it holds no register until it is filled again. */
#define ST_AGE(depth, cells, queue)                                                                                    \
  ST_UNROLL for (int cell = 0; cell < (cells); cell++) {                                                               \
    ST_UNROLL for (int age = (depth)-1; age > 0; age--)(queue)[age][cell] = (queue)[age - 1][cell];                    \
    (queue)[0][cell] = 0;                                                                                              \
  }

/* For: ST_ROTATE */
/* A ring's oldest slot becomes its youngest. */
#define ST_ROTATE(depth, slots)                                                                                        \
  do {                                                                                                                 \
    const int oldest = (slots)[(depth)-1];                                                                             \
    ST_UNROLL for (int age = (depth)-1; age > 0; age--)(slots)[age] = (slots)[age - 1];                                \
    (slots)[0] = oldest;                                                                                               \
  } while (0)

/* For: ST_LOAD ST_STORE ST_CELL_OF */
#ifdef ST_VECTOR
#define ST_CELLS(count)                                                                                                \
  union {                                                                                                              \
    ST_VECTOR(count) whole;                                                                                            \
    real cells[count];                                                                                                 \
  }
#define ST_WHOLE(moved) (moved).whole
#define ST_CELL_OF(count, from, lane) (*(const ST_LOCAL ST_VECTOR(count) *)(from)).s##lane
#else
typedef struct ST_ALIGNED(sizeof(real)) {
  real cells[1];
} st_vector1;
typedef struct ST_ALIGNED(2 * sizeof(real)) {
  real cells[2];
} st_vector2;
typedef struct ST_ALIGNED(16) {
  real cells[4];
} st_vector4;
#define ST_VECTOR(count) st_vector##count
#define ST_CELLS ST_VECTOR
#define ST_WHOLE(moved) (moved)
/* One cell of a vector in shared memory. The compiler loads those that it needs together. */
#define ST_CELL_OF(count, from, lane) ((const ST_VECTOR(count) *)(from))->cells[lane]
#endif

#define ST_LOAD(count, to, space, from)                                                                                \
  do {                                                                                                                 \
    ST_CELLS(count) moved;                                                                                             \
    ST_WHOLE(moved) = *(const space ST_VECTOR(count) *)(from);                                                         \
    ST_COPY(count, to, moved.cells);                                                                                   \
  } while (0)
#define ST_STORE(count, to, from)                                                                                      \
  do {                                                                                                                 \
    ST_CELLS(count) moved;                                                                                             \
    ST_COPY(count, moved.cells, from);                                                                                 \
    *(ST_GLOBAL ST_VECTOR(count) *)(to) = ST_WHOLE(moved);                                                             \
  } while (0)

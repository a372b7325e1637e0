/* Orders a body's instructions so that few results wait at once. Compilers keep much of the order that they are given,
 * and a depth-first one holds a value from its first use to its last: a field's neighbours from d_x to d_xx, say. */
#include "scheduler/passes/stages.h"

#include <limits.h>
#include <stdlib.h>

struct orderer {
  struct arena *arena;
  struct body *body;
  int_list *users; /* by instruction, leaving out ghosts */
  int *waiting;    /* users that have yet to run */
  bool *done;
  int_list candidates;
  int_list cone;      /* what a result still needs */
  int *visited, walk; /* by instruction: the last walk over a cone that met it */
  int live, peak;
};

static bool takes_register(const struct instruction *instruction) { return instruction->op > OP_PARAMETER; }

/* Lists the distinct arguments that take registers. A wall's ghost is left out, since it is computed inside the
 * wall's branch and so has no place in the order. */
static int list_arguments(const struct orderer *orderer, int index, int arguments[3]) {
  const struct instruction *instruction = &orderer->body->code.at[index];
  int count = 0;
  for (int a = 0; a < (instruction->op == OP_WALL ? 1 : 3); a++) {
    int argument = instruction->args[a];
    bool repeated = (a > 0 && argument == instruction->args[0]) || (a > 1 && argument == instruction->args[1]);
    if (!repeated && takes_register(&orderer->body->code.at[argument])) arguments[count++] = argument;
  }
  return count;
}

/* Whether it needs nothing but reads, and leaves no more results waiting than before. */
static bool is_free(const struct orderer *orderer, int index) {
  int arguments[3], growth = orderer->waiting[index] > 0;
  for (int a = list_arguments(orderer, index, arguments) - 1; a >= 0; a--) {
    int argument = arguments[a];
    if (!orderer->done[argument] && orderer->body->code.at[argument].op != OP_FIELD) return false;
    growth += orderer->done[argument] ? -(orderer->waiting[argument] == 1) : orderer->waiting[argument] > 1;
  }
  return growth <= 0;
}

static void propose_users(struct orderer *orderer, int index) {
  for (int u = orderer->users[index].count - 1; u >= 0; u--)
    if (!orderer->done[orderer->users[index].at[u]])
      APPEND(orderer->arena, orderer->candidates, orderer->users[index].at[u]);
}

static void place(struct orderer *orderer, int index) {
  int arguments[3], count = list_arguments(orderer, index, arguments);
  for (int a = 0; a < count; a++)
    if (!orderer->done[arguments[a]]) place(orderer, arguments[a]);
  for (int a = 0; a < count; a++) {
    orderer->live -= !--orderer->waiting[arguments[a]];
    if (orderer->waiting[arguments[a]] == 1) propose_users(orderer, arguments[a]);
  }
  orderer->done[index] = true;
  orderer->live += orderer->waiting[index] > 0;
  orderer->peak = GREATER(orderer->peak, orderer->live);
  orderer->body->order[orderer->body->ordered++] = index;
  propose_users(orderer, index);
}

/* Lists what a result still needs, and counts the waiting results that this would read. */
static int find_cone(struct orderer *orderer, int result) {
  int arguments[3], waiting = 0;
  orderer->walk++;
  orderer->cone.count = 0;
  APPEND(orderer->arena, orderer->cone, result);
  for (int i = 0; i < orderer->cone.count; i++)
    for (int a = list_arguments(orderer, orderer->cone.at[i], arguments) - 1; a >= 0; a--) {
      if (orderer->visited[arguments[a]] == orderer->walk) continue;
      orderer->visited[arguments[a]] = orderer->walk;
      if (orderer->done[arguments[a]]) waiting++;
      else APPEND(orderer->arena, orderer->cone, arguments[a]);
    }
  return waiting;
}

/* Of these results, the one that has most in common with what waits. */
static int most_related(struct orderer *orderer, const int *results, int count) {
  int best = 0, most = -1;
  for (int i = 0; i < count; i++) {
    int common = orderer->done[results[i]] ? -1 : find_cone(orderer, results[i]);
    if (common > most) best = results[i];
    most = GREATER(most, common);
  }
  return best;
}

static void place_free(struct orderer *orderer) {
  while (orderer->candidates.count) {
    int candidate = orderer->candidates.at[--orderer->candidates.count];
    if (!orderer->done[candidate] && is_free(orderer, candidate)) place(orderer, candidate);
  }
}

/* The code is in depth-first order already. */
static void place_cone(struct orderer *orderer, int result) {
  find_cone(orderer, result);
  qsort(orderer->cone.at, orderer->cone.count, sizeof(int), compare_ints);
  for (int i = 0; i < orderer->cone.count; i++) {
    if (!orderer->done[orderer->cone.at[i]]) place(orderer, orderer->cone.at[i]);
    place_free(orderer);
  }
}

/* Results are taken in their own order, or with `related` by what they have in common. */
static int order_one_way(struct arena *scratch, struct body *body, int products, bool related) {
  int count = body->code.count, arguments[3];
  struct orderer orderer = {scratch,
                            body,
                            NEW(scratch, int_list, count),
                            NEW(scratch, int, count),
                            .done = NEW(scratch, bool, count),
                            .visited = NEW(scratch, int, count)};
  bool *cone = NEW(scratch, bool, count);
  body->ordered = 0;
  for (int i = 0; i < products; i++) cone[body->results[i]] = true;
  for (int i = count - 1; i > 0; i--)
    for (int a = cone[i] ? list_arguments(&orderer, i, arguments) - 1 : -1; a >= 0; a--) {
      cone[arguments[a]] = true;
      orderer.waiting[arguments[a]]++;
      APPEND(scratch, orderer.users[arguments[a]], i);
    }
  for (int p = 0; p < products; p++)
    while (!orderer.done[body->results[p]])
      place_cone(&orderer, related ? most_related(&orderer, body->results + p, products - p) : body->results[p]);
  return orderer.peak;
}

int order_body(struct arena *arena, struct body *body, int products) {
  enum { MOST_COMPARED = 64 }; /* results, since each is weighed against all others */
  struct arena *scratch = arena_child(arena);
  body->order = NEW(arena, int, body->code.count);
  int related = products <= MOST_COMPARED ? order_one_way(scratch, body, products, true) : INT_MAX;
  int peak = order_one_way(scratch, body, products, false);
  if (related < peak) peak = order_one_way(scratch, body, products, true);
  arena_clear(scratch);
  return peak;
}

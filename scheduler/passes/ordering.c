/* Orders a body's instructions so that few results wait at once. Compilers keep much of the order that they are given,
 * and a depth-first one holds a value from its first use to its last: a field's neighbours from d_x to d_xx, say. */
#include "scheduler/passes/stages.h"

#include <limits.h>
#include <string.h>

struct orderer {
  struct arena *arena;
  struct body *body;
  int_list *users; /* by instruction, leaving out ghosts */
  int *waiting;    /* users that have yet to run */
  bool *done;
  int_list candidates;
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

/* Marks what a result still needs, and counts the waiting results that this would read. */
static int mark_cone(const struct orderer *orderer, int result, bool *cone) {
  int arguments[3], waiting = 0;
  memset(cone, 0, orderer->body->code.count);
  cone[result] = true;
  for (int i = result; i > 0; i--) {
    waiting += cone[i] && orderer->done[i];
    for (int a = cone[i] && !orderer->done[i] ? list_arguments(orderer, i, arguments) - 1 : -1; a >= 0; a--)
      cone[arguments[a]] = true;
  }
  return waiting;
}

/* The first result that is not done; or with `related`, the one that has most in common with what waits. 0 at the end.
 */
static int next_result(const struct orderer *orderer, int products, bool related, bool *cone) {
  int best = 0, most = -1;
  for (const int *result = orderer->body->results; result < orderer->body->results + products && (related || !best);
       result++) {
    int common = orderer->done[*result] ? -1 : mark_cone(orderer, *result, cone);
    if (common > most) best = *result;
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

static int order_one_way(struct arena *scratch, struct body *body, int products, bool related) {
  int count = body->code.count, arguments[3];
  struct orderer orderer = {scratch, body, NEW(scratch, int_list, count), NEW(scratch, int, count),
                            .done = NEW(scratch, bool, count)};
  bool *cone = NEW(scratch, bool, count);
  body->ordered = 0;
  for (int i = 0; i < products; i++) cone[body->results[i]] = true;
  for (int i = count - 1; i > 0; i--)
    for (int a = cone[i] ? list_arguments(&orderer, i, arguments) - 1 : -1; a >= 0; a--) {
      cone[arguments[a]] = true;
      orderer.waiting[arguments[a]]++;
      APPEND(scratch, orderer.users[arguments[a]], i);
    }
  for (int result; (result = next_result(&orderer, products, related, cone));) {
    mark_cone(&orderer, result, cone);
    /* The code is in depth-first order already. */
    for (int i = 1; i <= result; i++) {
      if (cone[i] && !orderer.done[i]) place(&orderer, i);
      place_free(&orderer);
    }
  }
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

/* Orders a body's instructions so that few results wait at once. Compilers keep much of the order that they are given,
 * and a depth-first one holds a value from its first use to its last: a field's neighbours from d_x to d_xx, say. */
#include "scheduler/stages.h"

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

/* A ghost is computed inside its wall's branch, and so has no place in the order. Each argument counts once. */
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

int order_body(struct arena *arena, struct body *body, int products) {
  struct arena *scratch = arena_child(arena);
  int count = body->code.count, arguments[3];
  struct orderer orderer = {scratch, body, NEW(scratch, int_list, count), NEW(scratch, int, count),
                            .done = NEW(scratch, bool, count)};
  bool *needed = NEW(scratch, bool, count);
  body->order = NEW(arena, int, count);
  for (int i = 0; i < products; i++) needed[body->results[i]] = true;
  for (int i = count - 1; i > 0; i--)
    for (int a = needed[i] ? list_arguments(&orderer, i, arguments) - 1 : -1; a >= 0; a--) {
      needed[arguments[a]] = true;
      orderer.waiting[arguments[a]]++;
      APPEND(scratch, orderer.users[arguments[a]], i);
    }
  /* The code is in depth-first order already. */
  for (int i = 1; i < count; i++) {
    if (needed[i] && !orderer.done[i]) place(&orderer, i);
    while (orderer.candidates.count) {
      int candidate = orderer.candidates.at[--orderer.candidates.count];
      if (!orderer.done[candidate] && is_free(&orderer, candidate)) place(&orderer, candidate);
    }
  }
  arena_clear(scratch);
  return orderer.peak;
}

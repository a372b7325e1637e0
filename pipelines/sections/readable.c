/* A program for each task, so that a host program can read it. None is compiled until it is asked for. */
#include "pipelines/lower/families.h"
#include "pipelines/sections/sections.h"

struct offer {
  struct scope scope;
  struct symbol_range symbols;
};

static void lower_offer(void *context) {
  const struct offer *offer = context;
  struct lowering *lowering = offer->scope.lowering;
  struct program *program = program_new(lowering, "task");
  piece_list pieces = {0};
  for (int i = 0; i < offer->symbols.count; i++) add_pieces(&offer->scope, &offer->symbols.first[i], &pieces);
  for (int i = 0; i < pieces.count; i++) {
    pieces.at[i].listing.program = program;
    store_piece(lowering, program, pieces.at[i]);
  }
  program_finish(lowering, program);
  lowering->pipeline->programs.count--;
  APPEND(lowering->arena, lowering->pipeline->catalogue.programs, program);
}

/* A task may make sense only within a step, or only away from the walls. That is no fault until it is read. */
static void offer_task(struct offer *offer) {
  struct lowering *lowering = offer->scope.lowering;
  struct catalogue *catalogue = &lowering->pipeline->catalogue;
  struct error *error = lowering->arena->error;
  int listed = catalogue->listings.count;
  if (attempt(error, lower_offer, offer)) return;
  if (error->fault != FAULT_INPUT) fail_again(error);
  catalogue->listings.count = listed;
  lowering->visits.count = lowering->locals.count = lowering->depth = 0;
  APPEND(lowering->arena, catalogue->refusals,
         (struct refusal){offer->symbols.first->setting->name, format(lowering->arena, "%s", error->message)});
}

void lower_readable_tasks(struct lowering *lowering) {
  struct catalogue *catalogue = &lowering->pipeline->catalogue;
  catalogue->first_readable = catalogue->listings.count;
  if (!lowering->hosting->reads_tasks) return;
  struct offer offer = {.scope = state_scope(lowering, stored_state(lowering))};
  for (int i = 0; i < lowering->symbols.count; i += offer.symbols.count) {
    struct symbol *symbol = &lowering->symbols.at[i];
    offer.symbols = (struct symbol_range){symbol, symbol->family ? symbol->family->count : 1};
    if (symbol->kind == SYMBOL_TASK) offer_task(&offer);
  }
}

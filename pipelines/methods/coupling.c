#include "pipelines/methods/coupling.h"

#include "pipelines/graph/packing.h"

struct vertex {
  int_list uses;  /* slots with an implicit part */
  bool is_moved;  /* one of them is read at another point */
  int rank, root; /* for Tarjan's search: when it was reached, from 1, and the earliest that it leads back to */
  bool is_placed;
};

struct search {
  struct lowering *lowering;
  struct coupling *coupling;
  struct vertex *vertices; /* by slot */
  struct table seen;
  int_list stack;
  int reached;
};

static bool stays_at_its_point(enum op op) {
  return op >= OP_CONVERT || op == OP_WALL || op == OP_PIN || op == OP_HOLD;
}

/* Ghosts are read only through a shift. */
static void find_uses(struct search *search, struct vertex *user, int id, bool is_moved) {
  const struct node *node = node_at(search->lowering->graph, id);
  int key[] = {id, is_moved};
  if (!id || table_get(&search->seen, key, sizeof key) >= 0) return;
  table_put(&search->seen, key, sizeof key, 0);
  bool is_field = node->op == OP_FIELD && node->slot >= 0 && node->slot < search->lowering->pipeline->fields.count;
  if (is_field && search->coupling->fields[node->slot]) {
    int_list_add(search->lowering->arena, &user->uses, node->slot);
    user->is_moved |= is_moved;
  }
  for (int i = 0; i < (node->op == OP_WALL && !is_moved ? 1 : 3); i++)
    find_uses(search, user, node->args[i], is_moved || !stays_at_its_point(node->op));
}

static bool has_shifts(const struct search *search, const struct symbol *field) {
  const struct symbol *first = field - (field->part == PART_IMAGINARY);
  for (int i = 0; i < field->value.count * (field->part ? 2 : 1); i++)
    if (search->vertices[first->slot + i].is_moved) return true;
  return false;
}

static void expect_solvable(const struct search *search, int slot) {
  const struct symbol *field = search->coupling->fields[slot];
  const int_list *uses = &search->vertices[slot].uses;
  if (slot_lacks(search->lowering->graph, slot))
    setting_fail(setting_require(field->setting, "implicit"),
                 "an implicit part with shifts needs a field with all axes");
  for (int i = 0; i < uses->count; i++) {
    const struct setting *other = search->coupling->fields[uses->at[i]]->setting;
    if (other != field->setting)
      setting_fail(setting_require(field->setting, "implicit"),
                   "an implicit part with shifts cannot use '%s%s', which has one too; move that term to `rate`",
                   other->name, other->subscripts ? other->subscripts : "");
  }
}

static void complete_block(struct search *search, int root) {
  struct arena *arena = search->lowering->arena;
  struct block block = {.has_shifts = search->coupling->has_shifts[root]};
  while (int_list_find(&block.slots, root) < 0) {
    int slot = search->stack.at[--search->stack.count], place = block.slots.count;
    APPEND(arena, block.slots, slot);
    for (; place && block.slots.at[place - 1] > slot; place--) block.slots.at[place] = block.slots.at[place - 1];
    block.slots.at[place] = slot;
  }
  for (int i = 0; i < block.slots.count; i++) {
    const int_list *uses = &search->vertices[block.slots.at[i]].uses;
    for (int j = 0; j < uses->count; j++)
      if (search->vertices[uses->at[j]].is_placed) int_list_add(arena, &block.earlier, uses->at[j]);
  }
  for (int i = 0; i < block.slots.count; i++) search->vertices[block.slots.at[i]].is_placed = true;
  APPEND(arena, search->coupling->blocks, block);
}

static void visit(struct search *search, int slot) {
  struct vertex *vertex = &search->vertices[slot];
  vertex->rank = vertex->root = ++search->reached;
  APPEND(search->lowering->arena, search->stack, slot);
  for (int i = 0; i < vertex->uses.count; i++) {
    const struct vertex *used = &search->vertices[vertex->uses.at[i]];
    if (!used->rank) visit(search, vertex->uses.at[i]);
    if (!used->is_placed) vertex->root = LESSER(vertex->root, used->root);
  }
  if (vertex->root == vertex->rank) complete_block(search, slot);
}

/* The state's Dirichlet vertices are set anew, since their data count as a use. */
struct coupling find_coupling(const struct stepper *stepper) {
  struct lowering *lowering = stepper->lowering;
  struct coupling coupling = {.fields = NEW(lowering->arena, const struct symbol *, stepper->slots)};
  struct search search = {lowering, &coupling, .vertices = NEW(lowering->arena, struct vertex, stepper->slots)};
  const int *terms = lower_by_slot(lowering, at_stage(stepper, stepper->start, 0), "implicit");
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    for (int c = 0; c < field->value.count && field->kind == SYMBOL_FIELD; c++)
      coupling.fields[field->slot + c] = terms[field->slot] ? field : NULL;
  struct arena *scratch = arena_child(lowering->arena);
  for (int slot = 0; slot < stepper->slots; slot++, arena_clear(scratch)) {
    search.seen = (struct table){.arena = scratch};
    find_uses(&search, &search.vertices[slot], terms[slot], false);
  }
  coupling.has_shifts = NEW(lowering->arena, bool, stepper->slots);
  for (int slot = 0; slot < stepper->slots; slot++) {
    coupling.has_shifts[slot] = terms[slot] && has_shifts(&search, coupling.fields[slot]);
    if (coupling.has_shifts[slot]) expect_solvable(&search, slot);
  }
  for (int slot = 0; slot < stepper->slots; slot++)
    if (terms[slot] && !search.vertices[slot].rank) visit(&search, slot);
  return coupling;
}

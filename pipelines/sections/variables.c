/* Takes fields and tasks apart into the scalar arrays that files and host programs see, and lists those. */
#include "pipelines/lower/complex.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/families.h"
#include "pipelines/sections/sections.h"
#include "support/json.h"

static const char *read_label(struct lowering *lowering, const struct symbol *symbol, const char *name) {
  struct setting *label = setting_find(symbol->setting, name);
  const char *text = label ? setting_string(label) : "";
  return *text ? json_string_value(string_json(lowering->arena, text)) : NULL;
}

const char *part_name(struct lowering *lowering, const struct symbol *task, enum part part) {
  static const char *const endings[] = {[PART_NONE] = "", [PART_REAL] = "_re", [PART_IMAGINARY] = "_im"};
  return format(lowering->arena, "%s%s", task->name, endings[part]);
}

static struct named_array new_listing(struct lowering *lowering, const struct symbol *symbol, struct variable variable,
                                      int component, int components) {
  struct named_array listing = {variable,
                                symbol->setting->name,
                                read_label(lowering, symbol, "units"),
                                read_label(lowering, symbol, "description"),
                                component,
                                components,
                                symbol->part,
                                .rank = symbol->family ? symbol->family->rank : 0};
  for (int i = 0; i < listing.rank; i++) {
    listing.subscripts[i] = symbol->setting->member->subscripts[i];
    listing.indices[i] = symbol->family->indices[i]->setting->name;
  }
  return listing;
}

static void add_components(struct lowering *lowering, piece_list *pieces, const struct symbol *symbol,
                           struct value value) {
  for (int c = 0; c < value.count; c++) {
    struct scalar scalar = locate_anywhere(lowering, value.components[c]);
    struct variable variable = {component_name(lowering, symbol, c, value.count),
                                symbol->kind == SYMBOL_FIELD ? symbol->slot + c : -1, scalar.location};
    APPEND(lowering->arena, *pieces,
           (struct piece_of_value){new_listing(lowering, symbol, variable, c, value.count), scalar.node});
  }
}

void add_pieces(const struct scope *scope, struct symbol *symbol, piece_list *pieces) {
  struct lowering *lowering = scope->lowering;
  struct value value = symbol_value(scope, symbol);
  if (!is_complex(value)) add_components(lowering, pieces, symbol, value);
  for (enum part part = PART_REAL; part <= PART_IMAGINARY && is_complex(value); part++) {
    struct symbol named = *symbol;
    named.name = part_name(lowering, symbol, part);
    named.part = part;
    add_components(lowering, pieces, &named, part_for(lowering, part, value, NULL));
  }
}

struct variable store_piece(struct lowering *lowering, struct program *program, struct piece_of_value piece) {
  struct variable *variable = &piece.listing.variable;
  variable->slot = lowering->pipeline->slots++;
  pack_slot(lowering->graph, variable->slot,
            packing_without(lowering->graph, derived_lacks(lowering->graph, piece.node)));
  program_add_result(lowering, program, piece.node, variable->slot, variable->location);
  APPEND(lowering->arena, lowering->pipeline->catalogue.listings, piece.listing);
  return *variable;
}

void list_fields(struct lowering *lowering) {
  struct pipeline *pipeline = lowering->pipeline;
  for (const struct symbol *symbol = lowering->symbols.at; symbol < lowering->symbols.at + lowering->symbols.count;
       symbol++) {
    read_label(lowering, symbol, "units");
    read_label(lowering, symbol, "description");
    for (int c = 0; c < symbol->value.count && symbol->kind == SYMBOL_FIELD; c++)
      APPEND(lowering->arena, pipeline->catalogue.listings,
             new_listing(lowering, symbol, pipeline->fields.at[symbol->slot + c], c, symbol->value.count));
  }
}

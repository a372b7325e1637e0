#include "pipelines/lower/families.h"

#include "pipelines/lower/complex.h"
#include "pipelines/lower/lower.h"

#include <string.h>

enum { LONGEST_INDEX = 10000, MOST_MEMBERS = 10000, MOST_COPIED_BYTES = 16 << 20 };

struct index *find_index(const struct lowering *lowering, const char *name) {
  int number = table_get(&lowering->index_names, name, strlen(name));
  return number < 0 ? NULL : &lowering->indices[number];
}

void declare_indices(struct lowering *lowering) {
  struct setting *group = setting_find(lowering->root, "indices");
  lowering->index_names.arena = lowering->family_names.arena = lowering->member_names.arena = lowering->arena;
  setting_expect_group(group, NULL);
  if (!group) return;
  lowering->indices = NEW(lowering->arena, struct index, group->items.count);
  for (int i = 0; i < group->items.count; i++) {
    struct setting *setting = group->items.at[i];
    expect_free_name(lowering, setting);
    lowering->indices[i].setting = setting;
    table_put(&lowering->index_names, setting->name, strlen(setting->name), i);
  }
  for (int i = 0; i < group->items.count; i++) index_count(lowering, &lowering->indices[i]);
}

int index_count(struct lowering *lowering, struct index *index) {
  if (index->count) return index->count;
  enter_definition(lowering, index->setting, 0);
  index->count = (int)read_whole(lowering, index->setting, 1, LONGEST_INDEX);
  leave_definition(lowering);
  note_choice(lowering, index->count);
  return index->count;
}

const struct family *find_family(const struct lowering *lowering, const char *name) {
  int first = table_get(&lowering->family_names, name, strlen(name));
  return first < 0 ? NULL : lowering->symbols.at[first].family;
}

bool is_declared_complex(const struct setting *setting) {
  const struct setting *flag = setting_find(setting, "complex");
  if (flag && flag->kind != SETTING_BOOLEAN) setting_fail(flag, "expected true or false");
  return flag && flag->truth;
}

static void read_over(struct lowering *lowering, struct setting *over, struct family *family) {
  if (setting_count(over) > MOST_INDICES) setting_fail(over, "an array has at most %d indices", MOST_INDICES);
  for (; family->rank < setting_count(over); family->rank++) {
    struct setting *item = setting_item(over, family->rank);
    const struct index *index = find_index(lowering, setting_string(item));
    if (!index)
      setting_fail(item,
                   "'%s' is not an index; declare each as in indices = { q = 9; }, and list several as [\"a\", \"b\"]",
                   setting_string(item));
    for (int i = 0; i < family->rank; i++)
      if (family->indices[i] == index) setting_fail(item, "the index '%s' is listed twice", setting_string(item));
    family->indices[family->rank] = index;
  }
}

static int64_t text_bytes(const struct setting *setting) {
  int64_t bytes = 1 + (setting->text ? (int64_t)strlen(setting->text) : 0);
  for (int i = 0; i < setting->items.count; i++) bytes += text_bytes(setting->items.at[i]);
  return bytes;
}

static int count_members(struct lowering *lowering, const struct family *family) {
  if (!family->rank) return 1;
  int64_t count = 1;
  for (int i = 0; i < family->rank; i++) count *= family->indices[i]->count;
  if ((lowering->members += count) > MOST_MEMBERS)
    setting_fail(family->setting, "the arrays have more than %d members in all", MOST_MEMBERS);
  if ((lowering->copied_bytes += count * text_bytes(family->setting)) > MOST_COPIED_BYTES)
    setting_fail(family->setting, "written out for each member, the arrays' settings are longer than 16 MiB");
  return (int)count;
}

static void declare_member(struct lowering *lowering, const struct family *family, int number) {
  struct member *member = NEW(lowering->arena, struct member, 1);
  struct text name = text_new(lowering->arena), label = text_new(lowering->arena);
  member->family = family;
  for (int i = family->rank - 1; i >= 0; number /= family->indices[i--]->count)
    member->subscripts[i] = number % family->indices[i]->count;
  for (int i = 0; i < family->rank; i++) {
    text_print(&name, "_%d", member->subscripts[i]);
    text_print(&label, "%s%d%s", i ? ", " : "{", member->subscripts[i], i == family->rank - 1 ? "}" : "");
  }
  struct setting *setting = setting_for_member(family->setting, member, label.chars);
  for (int i = 0; i < family->parts; i++) {
    enum part part = family->parts == 1 ? PART_NONE : PART_REAL + i;
    const char *ending = part == PART_NONE ? "" : part == PART_REAL ? "_re" : "_im";
    struct symbol symbol = {.kind = family->kind,
                            .name = format(lowering->arena, "%s%s%s", setting->name, name.chars, ending),
                            .setting = setting,
                            .index = lowering->symbols.count,
                            .family = family,
                            .part = part};
    table_put(&lowering->member_names, symbol.name, strlen(symbol.name), symbol.index);
    APPEND(lowering->arena, lowering->symbols, symbol);
  }
}

bool declare_family(struct lowering *lowering, struct setting *setting, enum symbol_kind kind) {
  struct family found = {setting, kind, .parts = 1 + (is_declared_complex(setting) && kind == SYMBOL_FIELD),
                         .first = lowering->symbols.count};
  read_over(lowering, setting_find(setting, "over"), &found);
  if (!found.rank && found.parts == 1) return false;
  int members = count_members(lowering, &found);
  found.count = members * found.parts;
  const struct family *family = arena_copy(lowering->arena, &found, sizeof found);
  for (int number = 0; number < members; number++) declare_member(lowering, family, number);
  table_put(&lowering->family_names, setting->name, strlen(setting->name), family->first);
  return true;
}

int index_in_member(const struct expression *name) {
  const struct member *member = name->setting->member;
  for (int i = 0; member && i < member->family->rank; i++)
    if (!strcmp(member->family->indices[i]->setting->name, name->name)) return member->subscripts[i];
  return -1;
}

struct value member_value(const struct scope *scope, struct symbol *first) {
  struct value value = symbol_value(scope, first);
  first->is_used = true;
  return first->part ? complex_value(scope->lowering, value, symbol_value(scope, first + 1), NULL) : value;
}

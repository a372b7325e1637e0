/* An AMD code object has a note in MessagePack, with a map for each kernel whose keys are in alphabetical order. */
#include "codelets/toolchains/code_object.h"

#include <string.h>

enum { SHORT_STRING = 0xa0, SHORT_LENGTH = 0x1f, ONE_BYTE = 0xcc, FOUR_BYTES = 0xce, LONGEST_VALUE = 32 };

/* The value of the next entry with this key, or NULL. */
static const unsigned char *find_value(const unsigned char *from, const unsigned char *end, const char *key) {
  size_t length = strlen(key);
  for (; from && end - from > (ptrdiff_t)(length + LONGEST_VALUE); from++)
    if (*from == (SHORT_STRING | length) && !memcmp(from + 1, key, length)) return from + 1 + length;
  return NULL;
}

static long number_at(const unsigned char *from, const unsigned char *end, const char *key) {
  const unsigned char *value = find_value(from, end, key);
  if (!value || *value < ONE_BYTE || *value > FOUR_BYTES) return value ? *value : -1;
  long number = 0;
  for (int i = 1; i <= 1 << (*value - ONE_BYTE); i++) number = number << 8 | value[i];
  return number;
}

void describe_code_object(struct text *text, const char *object, size_t size) {
  const unsigned char *end = (const unsigned char *)object + size;
  for (const unsigned char *at = (const unsigned char *)object;
       (at = find_value(at, end, ".private_segment_fixed_size"));) {
    const unsigned char *symbol = find_value(at, end, ".symbol");
    if (!symbol) return;
    text_print(text, "%.*s: %ld vector registers, %ld scalar registers; spills %ld vector and %ld scalar\n",
               GREATER((*symbol & SHORT_LENGTH) - (int)strlen(".kd"), 0), symbol + 1, number_at(at, end, ".vgpr_count"),
               number_at(at, end, ".sgpr_count"), number_at(at, end, ".vgpr_spill_count"),
               number_at(at, end, ".sgpr_spill_count"));
  }
}

void read_code_object_usage(struct kernel *kernel, const char *object, size_t size) {
  const unsigned char *end = (const unsigned char *)object + size;
  size_t length = strlen(kernel->name);
  for (const unsigned char *at = (const unsigned char *)object; (at = find_value(at, end, ".name"));) {
    if (*at != (SHORT_STRING | length) || memcmp(at + 1, kernel->name, length) != 0) continue;
    kernel->registers = (int)GREATER(number_at(at, end, ".vgpr_count"), 0);
    kernel->spilled_bytes = (int)GREATER(number_at(at, end, ".private_segment_fixed_size"), 0);
    return;
  }
}

/* A cubin is an ELF file. Its section .nv.info lists attributes, some of which pair a function's symbol with a number.
 */
#include "codelets/toolchains/cubin.h"

#include <elf.h>
#include <string.h>

enum { NV_INFO = SHT_LOPROC, SIZED_FORMAT = 4, STACK_SIZE = 0x12, REGISTER_COUNT = 0x2f };

struct image {
  const char *bytes;
  size_t size;
};

/* What lies outside the image reads as zeros. */
static void copy_out(void *into, size_t size, struct image image, size_t offset) {
  if (offset <= image.size && size <= image.size - offset) memcpy(into, image.bytes + offset, size);
  else memset(into, 0, size);
}

static Elf64_Shdr section_at(struct image image, size_t index) {
  Elf64_Ehdr header;
  Elf64_Shdr section;
  copy_out(&header, sizeof header, image, 0);
  copy_out(&section, sizeof section, image,
           index < header.e_shnum ? header.e_shoff + index * sizeof section : SIZE_MAX);
  return section;
}

static bool is_named(struct image image, const Elf64_Shdr *symbols, uint32_t index, const char *name) {
  Elf64_Sym symbol;
  copy_out(&symbol, sizeof symbol, image, symbols->sh_offset + index * sizeof symbol);
  size_t at = section_at(image, symbols->sh_link).sh_offset + symbol.st_name;
  return at < image.size && !strncmp(image.bytes + at, name, image.size - at);
}

static void read_attributes(struct kernel *kernel, struct image image, const Elf64_Shdr *info) {
  Elf64_Shdr symbols = section_at(image, info->sh_link);
  struct {
    uint8_t format, kind;
    uint16_t size;
  } head;
  uint32_t pair[2];
  for (size_t at = info->sh_offset; at < LESSER(info->sh_offset + info->sh_size, image.size);
       at += sizeof head + (head.format == SIZED_FORMAT ? head.size : 0)) {
    copy_out(&head, sizeof head, image, at);
    copy_out(pair, sizeof pair, image, at + sizeof head);
    int *figure = head.kind == REGISTER_COUNT ? &kernel->registers
                  : head.kind == STACK_SIZE   ? &kernel->spilled_bytes
                                              : NULL;
    if (figure && head.format == SIZED_FORMAT && is_named(image, &symbols, pair[0], kernel->name))
      *figure = (int)pair[1];
  }
}

void read_cubin_usage(struct kernel *kernel, const char *cubin, size_t size) {
  struct image image = {cubin, size};
  Elf64_Shdr section;
  if (size < SELFMAG || memcmp(cubin, ELFMAG, SELFMAG) != 0) return; /* PTX tells nothing */
  for (size_t i = 1; (section = section_at(image, i)).sh_type != SHT_NULL; i++)
    if (section.sh_type == NV_INFO && !section.sh_info) read_attributes(kernel, image, &section);
}

/* What CPU kernels share: their signature and their pointers. */
#include "codelets/cpu/emit.h"
#include "codelets/emit/packed.h"

void emit_cpu_signature(const struct emitter *emitter) {
  text_line(emitter->text,
            "int %s(void *const *arrays, unsigned long *tallies, const st_launch *call, char *scratch) {",
            emitter->kernel->name);
}

void emit_shared_pointers(const struct emitter *emitter) {
  const struct group *group = emitter->group;
  for (int i = 0; i < group->packed.count; i++)
    text_line(emitter->text, "%sreal *restrict const %s = arrays[%d];", i < group->packed_outputs ? "" : "const ",
              packed_array_name(emitter, group->packed.at[i].node),
              kernel_buffers(emitter->kernel) - group->packed.count + i);
  if (!emitter->kernel->data.any) return;
  text_line(emitter->text, "const long *restrict const data = arrays[%d];", kernel_arrays(emitter->kernel) - 2);
  text_line(emitter->text, "real *const traces = arrays[%d];", kernel_arrays(emitter->kernel) - 1);
}

void emit_cpu_surroundings(const struct emitter *emitter) {
  int first = kernel_buffers(emitter->kernel);
  text_line(emitter->text, "const st_number *numbers = (const st_number *)(call + 1);");
  emit_origin(emitter, "call->");
  emit_shared_pointers(emitter);
  if (!emitter->lookups) return;
  text_line(emitter->text, "const real *restrict const geometry = arrays[%d];", first + LOOKUP_GEOMETRY);
  text_line(emitter->text, "const int *restrict const cells = arrays[%d], *restrict const links = arrays[%d];",
            first + LOOKUP_CELLS, first + LOOKUP_LINKS);
}

void emit_cpu_opening(const struct emitter *emitter) {
  emit_cpu_signature(emitter);
  emit_cpu_surroundings(emitter);
  emit_uniforms(emitter, "numbers");
}

void emit_cpu_array(const struct emitter *emitter, const struct group_value *value) {

  if (value->array >= 0)
    text_line(emitter->text, "%sreal *restrict const %s = arrays[%d];", value->pass < 0 ? "const " : "",
              array_name(emitter, value->array), value->array);
}

void emit_ring_pointer(const struct cpu_emitter *cpu, int v, const char *qualifier) {
  const char *type = cpu->group->values.at[v].tally < 0 ? "real" : "double";
  text_line(cpu->text, "%s *%sconst %s = (%s *)&scratch[%" PRId64 "] + %" PRId64 ";", type, qualifier,
            value_name(cpu->emitter, v, "ring"), type, cpu->tiling.rings[v].offset, cpu->tiling.margin);
}

void emit_pointers(const struct cpu_emitter *cpu) {
  for (int v = 0; v < cpu->group->values.count && !cpu->large; v++) {
    emit_cpu_array(cpu->emitter, &cpu->group->values.at[v]);
    if (cpu->tiling.rings[v].slots) emit_ring_pointer(cpu, v, "restrict ");
  }
}

void emit_cpu_kernel(struct emitter *emitter, void (*emit_tiles)(struct cpu_emitter *cpu)) {
  const struct group *group = emitter->group;
  struct cpu_emitter cpu = {emitter, emitter->arena, emitter->text, group,
                            .tiling = cpu_tiling_new(emitter->arena, group)};
  cpu.streams =
      emitter->layout->elements * group->arrays * group_element_size(group) > emitter->module->machine->cache_bytes;

  if (is_large_kernel(group)) {
    emit_large_kernel(&cpu, emit_tiles);
    return;
  }
  emit_cpu_opening(emitter);
  emit_tiles(&cpu);
  text_line(cpu.text, "return 0;");
  text_line(cpu.text, "}");
}

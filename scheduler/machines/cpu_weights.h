/* Every weight of a CPU's cost model. They were fitted to timings on a core with 512-bit vectors. */
#ifndef SCHEDULER_MACHINES_CPU_WEIGHTS_H
#define SCHEDULER_MACHINES_CPU_WEIGHTS_H

// clang-format off
#define CPU_WEIGHTS(W) \
  /* Every strategy */ \
  W(cache_margin, 2)                    /* arrays count as cached if so many times their bytes fit */ \
  W(halo_sharpness, 2)                  /* of the overlap of a halo's journey with the work */ \
  W(halo_copies, 4)                     /* reads and writes of a halo, to pack and unpack it */ \
  /* Rows: cycles for a vector */ \
  W(operation, 0.33) \
  W(load, 0.15) \
  W(store, 1.5) \
  W(unaligned_load, 2)                  /* in aligned loads, since it spans two lines */ \
  W(pointer, 0.7)                       /* for each row, where their pointers outnumber the registers */ \
  W(pointer_registers, 12) \
  W(vector_registers, 24)               /* intermediate results beyond these spill */ \
  W(spilled_operations, 0.3)            /* spills for each operation, */ \
  W(spilled_loads, 1.2)                 /* and for each load, since what was loaded waits longest */ \
  W(spill, 0.6) \
  /* Rows: other cycles */ \
  W(edge, 1.4)                          /* for each operation of a point beside a wall, */ \
  W(edge_load, 2)                       /* where a load counts as so many */ \
  W(row, 13) \
  W(row_pointer, 3.5) \
  W(far_reach, 256)                     /* points along x beyond which each read is a row of its own */ \
  W(copy, 14)                           /* for a line, from an array to a ring */ \
  W(store_lines, 2)                     /* that a product moves, beside a read's */ \
  /* Cycles that a line adds: beyond each cache, and from which share of it on */ \
  W(first_cache_bytes, 32768) \
  W(beyond_first, 0.1) \
  W(beyond_own, 0.1)                    /* for each core */ \
  W(own_onset, 0.6) \
  W(beyond_last, 0.6) \
  W(last_onset, 0.5) \
  W(far_beyond_last, 3) \
  W(far_onset, 0.75)                    /* of twice the last cache */ \
  W(handed_line, 0.8)                   /* in a tile that passes from core to core */ \
  /* Rows: the whole */ \
  W(short_row_bytes, 600)               /* a surcharge over a row's bytes, since short rows defeat prefetching */ \
  W(memory, 0.85) \
  W(sharpness, 1.7) \
  W(meeting_seconds, 3e-6)              /* of the cores that share a tile */ \
  /* One pass, with neighbours from tables */ \
  W(scattered_load, 2)                  /* on a mesh or along a Z curve, in plain loads */ \
  W(shifted_load, 1.5)                  /* the same in other orders */ \
  W(distinct_rows, 0.8)                 /* share of a mesh's table that compression leaves */ \
  W(table_cache_margin, 4)              /* a table counts as cached if so many times its bytes fit */ \
  W(slice_halo_traffic, 0.5)            /* share of the levels around a slice that are no longer cached */ \
  W(lookup_operation, 0.5)              /* cycles for an operation, a load or a lookup */ \
  W(leap, 8)                            /* cycles for each array, where a loop leaps from level to level */ \
  W(lookup_sharpness, 1.7)
// clang-format on

#endif

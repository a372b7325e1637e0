/* Every weight of a CPU's cost model. They were fitted to timings on two processors with 512-bit vectors. */
#ifndef SCHEDULER_MACHINES_CPU_WEIGHTS_H
#define SCHEDULER_MACHINES_CPU_WEIGHTS_H

// clang-format off
#define CPU_WEIGHTS(W) \
  /* Every strategy */ \
  W(cache_margin, 2)                    /* arrays count as cached if so many times their bytes fit */ \
  W(halo_sharpness, 2)                  /* of the overlap of a halo's journey with the work */ \
  W(halo_copies, 4)                     /* reads and writes of a halo, to pack and unpack it */ \
  W(tile_aversion, 1.1)                 /* a factor in the search alone, for all but sweeps */ \
  W(cache_aversion, 0.3)                /* likewise, for tiles that crowd a last cache which others may use */ \
  W(halo_aversion, 0.08)                /* and for bytes that are read again in halos, which settles ties */ \
  /* Rows: cycles for a vector */ \
  W(operation, 0.218) \
  W(division, 0.0225)                   /* more for each unit of the cost of divisions, */ \
  W(function, 0.14)                     /* of functions, */ \
  W(widened, 0.0529)                    /* and of what is in double precision on a grid in single */ \
  W(load, 0.332) \
  W(store, 0.575) \
  W(unaligned_load, 0.135)              /* in aligned loads, since it spans two lines */ \
  W(pointer, 0.546)                     /* for each row, where their pointers outnumber the registers */ \
  W(pointer_registers, 12) \
  W(vector_registers, 24)               /* intermediate results beyond these spill */ \
  W(spilled_operations, 0.0774)         /* spills for each operation, */ \
  W(spilled_loads, 1.95)                /* and for each load, since what was loaded waits longest */ \
  W(spill, 0.251) \
  /* Rows: other cycles */ \
  W(edge, 0.141)                        /* for each operation of a point beside a wall, */ \
  W(edge_load, 6.53)                    /* where a load counts as so many */ \
  W(row, 3.09) \
  W(row_pointer, 1.8) \
  W(far_reach, 256)                     /* points along x beyond which each read is a row of its own */ \
  W(copy, 4.06)                         /* for a line, from an array to a ring */ \
  W(store_lines, 7.04)                  /* that a product moves, beside a read's */ \
  /* Cycles that a line adds: beyond each cache, and from which share of it on */ \
  W(first_cache_bytes, 32768) \
  W(beyond_first, 0.0108) \
  W(beyond_own, 0.141) \
  W(own_onset, 0.581) \
  W(beyond_last, 0.18) \
  W(last_onset, 1.44) \
  W(far_beyond_last, 1.2) \
  W(far_onset, 2.04)                    /* of twice the last cache */ \
  W(handed_line, 0.429)                 /* in a tile that passes from core to core */ \
  /* Rows: the whole */ \
  W(short_row_bytes, 343)               /* a surcharge over a row's bytes, since short rows defeat prefetching */ \
  W(memory, 0.483) \
  W(fetched_stores, 0.0428)             /* share of the lines that are read before they are written */ \
  W(stream, 0.00132)                    /* a surcharge on memory for each array */ \
  W(crowded_memory, 0.229)              /* the power of the cores that slows memory, */ \
  W(crowded_cores, 0.43)                /* and arithmetic */ \
  W(rings, 0.913)                       /* weight of row streaming, beside a sweep */ \
  W(shared_tile, 0.571)                 /* a surcharge */ \
  W(sharpness, 1.25) \
  W(meeting_seconds, 3.19e-06)          /* of the cores that share a tile */ \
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

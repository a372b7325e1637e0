/* Every weight of a GPU's cost model. They were fitted to timings on an H100, for the order of the best plans rather
 * than for their times. A surcharge s multiplies a time by 1 + s. */
#ifndef SCHEDULER_MACHINES_GPU_WEIGHTS_H
#define SCHEDULER_MACHINES_GPU_WEIGHTS_H

// clang-format off
#define GPU_WEIGHTS(W) \
  /* Every strategy */ \
  W(cache_margin, 2)                    /* arrays count as cached if so many times their bytes fit */ \
  W(halo_sharpness, 2)                  /* of the overlap of a halo's journey with the work */ \
  W(halo_copies, 4)                     /* reads and writes of a halo, to pack and unpack it */ \
  /* A multiprocessor */ \
  W(issue_rate, 128)                    /* instructions, in lanes a cycle */ \
  W(word_rate, 32)                      /* words loaded or exchanged in a cycle */ \
  W(memory_latency, 450)                /* cycles */ \
  W(operation_latency, 5)               /* cycles that a lone point waits for each operation, */ \
  W(load_latency, 20)                   /* and for each load */ \
  W(single_division, 2.45)              /* what divisions and functions take, over their nominal cost */ \
  W(double_division, 2.68) \
  W(single_function, 0.117) \
  W(double_function, 0.651) \
  W(widened, 1.12)                      /* more for an operation in double precision on a grid in single; */ \
  W(marching_widened, 0.1)              /* a tile that marches does most of those only once */ \
  W(reduction_registers, 4.76) \
  W(register_doubt, 0.0386)             /* the share by which a guess of registers may be wrong */ \
  W(tolerated_registers, 1.5)           /* times the budget, before the search drops a tile */ \
  W(spill_aversion, 0.0005)             /* a surcharge in the search alone, for each byte of a large spill */ \
  W(tile_aversion, 1.08)                /* likewise, a factor for all but sweeps */ \
  W(tiles_in_slabs, 1.6)                /* times as long, since they wait for each load from a slab */ \
  W(grid_barrier_seconds, 1.12e-06) \
  W(arrival_seconds, 4.76e-09)          /* and more for each workgroup */ \
  /* Tiles of patches: the numbers that a thread holds, for each of these */ \
  W(youngest_values, 1.17)              /* a cell at the head of a queue, */ \
  W(queued_values, 1.36)                /* or further along it */ \
  W(own_queues, 1.21)                   /* the power of the share of a patch that is read from its queue */ \
  W(prefetched_values, 0.936)           /* a cell that is loaded ahead */ \
  W(passing_values, 0.662)              /* a cell that one pass hands to the next */ \
  W(live_values, 0.399)                 /* an intermediate result */ \
  W(tap_values, 0.0445) \
  W(uniform_values, 0.564) \
  /* Tiles of patches: other registers */ \
  W(tile_registers, 1.8) \
  W(column_registers, 1.87)             /* for each vector of a patch */ \
  W(array_registers, 1.17) \
  W(direct_registers, 0.0651)           /* for each tap of a tile that reads its inputs in place */ \
  W(resident_registers, 6.01) \
  W(unrolled_registers, 1.45)           /* for each turn of the unrolled loop */ \
  W(division_registers, 0.828)          /* for the logarithm of the divisions' cost */ \
  W(guard_registers, 11.5)              /* for a wall's tests, */ \
  W(guarded_read_registers, 0.0642)     /* and more for each read */ \
  W(tile_appetite, 1.3)                 /* what a free compiler takes, over what it needs */ \
  /* Tiles of patches: a turn's instructions */ \
  W(operation_issue, 0.524) \
  W(exchange_issue, 1.52) \
  W(address_issue, 0.536)               /* times that, if the address must be worked out */ \
  W(shuffle_issue, 0.609)               /* for each word */ \
  W(move_issue, 2.05) \
  W(renamed_moves, 0.274)               /* share of a queue's moves left where the unrolled loop is longer */ \
  W(transfer_issue, 12.4) \
  W(direct_issue, 4.02) \
  W(spill_issue, 1.82) \
  W(pass_issue, 1.62)                   /* for each pass, */ \
  W(ring_issue, 4.71)                   /* or where addresses must be worked out */ \
  W(turn_issue, 5.98) \
  /* Tiles of patches: a turn's traffic within a multiprocessor, in reads of shared memory */ \
  W(staging_exchanges, 0.204) \
  W(shuffle, 1.27) \
  W(emulated_shuffle, 8)                /* one through local memory */ \
  W(transfer_exchanges, 0.56) \
  W(direct_exchanges, 1.63) \
  W(spill_exchanges, 0.155) \
  /* Tiles of patches: traffic beyond it */ \
  W(halo_traffic, 0.0379)               /* share of a halo that neighbouring tiles do not leave in the cache, */ \
  W(crowded_halo_traffic, 1.25)         /* and more where the cache is crowded: */ \
  W(crowded_cache, 0.802)               /* half of that, if one turn of all tiles fills this share of it */ \
  W(streamed_ahead, 1.02)               /* how much the rows that are loaded ahead count toward that */ \
  W(split_sector, 72.3)                 /* bytes for a sector that two tiles write, */ \
  W(ragged_growth, 0.489)               /* times this power of the outputs */ \
  W(split_sharpness, 1.28)              /* the power of the share of such borders */ \
  W(split_line, 46.4)                   /* bytes for a line that two tiles write */ \
  W(strided_copies, 2.13)               /* more reads of the last cache, to stage a patch wider than a load */ \
  W(spill_traffic, 0.156)               /* words through the last cache, for each that is spilled */ \
  /* Tiles of patches: cycles of a lone warp */ \
  W(row_latency, 577) \
  W(cached_row_latency, 68.4) \
  W(register_wait, 2.31)                /* times these, where rows are loaded ahead into registers, */ \
  W(direct_waits, 2.9)                  /* or not at all */ \
  W(work_latency, 1.16)                 /* for each operation, */ \
  W(double_latency, 0.904)              /* and times that in double precision */ \
  W(exchange_latency, 1.37) \
  W(small_patch_latency, 1.19)          /* a surcharge on these, over the patch's cells */ \
  W(spill_latency, 1.1) \
  W(barrier_latency, 35.2) \
  W(warp_barrier_latency, 16)           /* more for each warp */ \
  W(turn_latency, 16.6) \
  W(pass_latency, 15.2)                 /* for each pass of a tile that stands still */ \
  /* Tiles of patches: weights of the resources, and how they overlap */ \
  W(tile_memory, 0.855) \
  W(tile_cache, 0.943) \
  W(tile_arithmetic, 0.921) \
  W(tile_exchange, 0.828) \
  W(tile_sharpness, 4.77) \
  W(lone_tile_sharpness, 2.78)          /* for one that stands still and has its multiprocessor to itself */ \
  W(idle_units, 0.401)                  /* the power of the last wave's emptiness that slows memory */ \
  W(above_roof, 0.0321)                 /* no time is less than the hardware's limit plus this share of the estimate */ \
  /* Tiles of patches: surcharges */ \
  W(strided, 0.061)                     /* a patch wider than a load */ \
  W(reduction, 0.135) \
  W(guards, 1.02)                       /* for each share by which a wall's tests lengthen the code: on its tiles, */ \
  W(straggling_guards, 0.283)           /* and on all, since they wait for those */ \
  W(spilling, 0.574)                    /* for each thread's worth of registers that is spilled */ \
  W(long_loop, 0.313)                   /* a loop that outgrows the instruction cache; */ \
  W(loop_instructions, 1100)            /* half of that at this length, */ \
  W(walled_loop, 2.31)                  /* which walls multiply */ \
  W(small_first_cache, 0.0046)          /* for each array or spilled word, if shared memory takes all its room */ \
  W(shuffling, 0.00801) \
  W(register_prefetch, 0.139)           /* over the rows that loads run ahead */ \
  W(standing, 0.18)                     /* a tile that does not march cannot load while it computes */ \
  W(few_warps, 0.475)                   /* over the warps on a multiprocessor */ \
  W(lone_group, 0.00964)                /* over its workgroups, which fill each other's barriers */ \
  /* Teams */ \
  W(team_barrier_seconds, 7.58e-07)     /* in a cooperative launch, */ \
  W(member_barrier_seconds, 3.74e-09)   /* and more for each workgroup, */ \
  W(thread_barrier_seconds, 0.000577)   /* and more over a workgroup's threads */ \
  W(cluster_barrier_seconds, 3.84e-07) \
  W(array_barrier_seconds, 9.87e-07)    /* of a cluster, if it waits for stores to arrays */ \
  W(barrier_hiding, 0.414)              /* the power of the workgroups on a multiprocessor that divides these */ \
  W(adjacent_registers, 75)             /* to reach workgroups that lie side by side, */ \
  W(cyclic_registers, 6.9)              /* or that share a line block-cyclically; */ \
  W(posting_registers, 34.5)            /* and more without a cluster */ \
  W(adjacent_wait, 0.102)               /* a surcharge for the warps that wait for another workgroup's cells; */ \
  W(cyclic_wait, 46)                    /* the same, over the stride */ \
  W(remote_read, 17.7)                  /* of another workgroup's cell, in reads of shared memory */ \
  /* Tiles whose cells come from tables */ \
  W(scattered_read, 1.85)               /* in plain reads of shared memory, since banks may conflict */ \
  W(table_word_registers, 5.17) \
  W(scattered_wait, 0.978)              /* a factor for waiting on scattered loads, */ \
  W(scattered_threads, 87.1)            /* and more, over the threads on a multiprocessor */ \
  /* Sweeps: registers, and numbers held. Those for cells count once for each doubling of a thread's cells. */ \
  W(sweep_registers, 9.06) \
  W(sweep_cell_registers, 1.27) \
  W(sweep_array_registers, 0.34) \
  W(sweep_cell_array_registers, 0.553) \
  W(sweep_guard_registers, 8.6)         /* for the logarithm of how much a wall's tests lengthen the code */ \
  W(sweep_division_registers, 0.962)    /* and for that of the divisions' cost */ \
  W(sweep_live_values, 0.369) \
  W(sweep_uniform_values, 0.0472) \
  W(sweep_read_values, 0.337) \
  W(sweep_cell_read_values, 0.337) \
  W(sweep_appetite, 1.36)               /* what a free compiler takes, over what it needs, */ \
  W(sweep_read_appetite, 0.487)         /* and more for each word that is read */ \
  /* Sweeps: traffic */ \
  W(unaligned_load, 1.34)               /* in aligned loads */ \
  W(looped_load, 2.18)                  /* the same for a term of a long weight table */ \
  W(sideways_footprint, 1.68)           /* a halo along x, beside one along another axis */ \
  W(safe_cache, 0.25)                   /* share of the last cache that planes can count on, */ \
  W(evicting_cache, 0.945)              /* and at which half of them are gone */ \
  W(spill_loads, 3.25)                  /* for each spilled word */ \
  W(sweep_spill_traffic, 0.533)         /* share of those that reach the last cache */ \
  W(sweep_spill_memory, 0.7)            /* and that reach main memory */ \
  W(spill_sharing, 0.776)               /* the power of a thread's cells that divides these */ \
  /* Sweeps: instructions, and cycles of a lone thread */ \
  W(sweep_operation_issue, 0.422) \
  W(load_issue, 3.23) \
  W(sweep_thread_issue, 38.6) \
  W(uniform_issue, 8.21)                /* more for each number that the kernel is passed */ \
  W(sweep_thread_latency, 870) \
  W(sweep_cached_latency, 696) \
  W(cell_overlap, 0.554)                /* the power of a thread's cells that divides those two */ \
  W(batch_latency, 652) \
  W(sweep_operation_latency, 2.16) \
  W(division_latency, 1.52)             /* more for each unit of the divisions' cost, since they branch */ \
  W(sweep_array_latency, 23.2) \
  W(looped_latency, 4.25)               /* for each term of a long weight table */ \
  W(sweep_spill_latency, 60.5) \
  /* Sweeps: weights of the resources, how they overlap, and surcharges */ \
  W(sweep_memory, 1) \
  W(sweep_cache, 0.247) \
  W(sweep_arithmetic, 0.893) \
  W(sweep_loads, 0.687) \
  W(sweep_sharpness, 3.09) \
  W(sweep_wraps, 0.621)                 /* on workgroups at the grid's ends, */ \
  W(sweep_guards, 0.66)                 /* and more for each share by which a wall's tests lengthen the code */ \
  W(sweep_reduction, 0.505) \
  W(sweep_lone_group, 0.0385)           /* over the workgroups on a multiprocessor */ \
  W(narrow_sweep, 2.47)                 /* over a workgroup's width */ \
  /* Many passes, through arrays in the last cache */ \
  W(phased_registers, 30.5) \
  W(phased_live_values, 0.893)          /* numbers held for each intermediate result, */ \
  W(phased_read_values, 0.308)          /* and for each read */ \
  W(phased_appetite, 1.86)              /* what a free compiler takes, over what it needs */ \
  W(crossing_misses, 0.5)               /* share of reads that miss, of a value from an earlier phase */ \
  W(resident_cache, 0.4)                /* share of the last cache that tiles fill before values are evicted */ \
  W(phased_line_latency, 631)           /* cycles for a point in one dimension, */ \
  W(phased_latency, 3660)               /* and in more */ \
  W(phased_work, 0.725)                 /* weight of the wait for its operations and loads */ \
  W(phased_spill_latency, 18.9) \
  W(phased_loads, 0.81)                 /* share of loads that reach the last cache */ \
  W(phased_memory, 1.11) \
  W(phased_arithmetic, 8.78) \
  W(phased_sharpness, 5.57) \
  /* Long weight tables in registers */ \
  W(sliding_registers, 17.9) \
  W(sliding_cell_values, 2.71)          /* that a thread holds for each cell */ \
  W(sliding_reads, 1)                   /* weight of the reads of terms and their factors */ \
  W(sliding_exchanges, 4.05)            /* for each point, besides those of its terms */ \
  W(sliding_halo, 2.13)                 /* exchanges for each term, over a workgroup's points */ \
  W(sliding_arithmetic, 1.12) \
  W(sliding_threads, 14.9)              /* a surcharge, over the threads on a multiprocessor */ \
  W(sliding_groups, 0.426)              /* and over its workgroups */ \
  W(sliding_sharpness, 2.23) \
  /* One pass, with neighbours from tables */ \
  W(scattered_load, 1.96)               /* on a mesh or along a Z curve, in plain loads */ \
  W(shifted_load, 1.5)                  /* the same in other orders */ \
  W(distinct_rows, 0.8)                 /* share of a mesh's table that compression leaves */ \
  W(table_cache_margin, 4)              /* a table counts as cached if so many times its bytes fit */ \
  W(slice_halo_traffic, 3.79)           /* share of the levels around a slice that are no longer cached */ \
  W(lookup_registers, 3.01) \
  W(lookup_reads, 40)                   /* the most reads that are under way */ \
  W(lookup_value_registers, 0.754)      /* values held for each of those and each intermediate result */ \
  W(column_latency, 897)                /* cycles, once for a thread's levels */ \
  W(lookup_array_traffic, 2.39)         /* through the last cache, in an array's bytes */ \
  W(lookup_cache, 0.666)                /* weight of the last cache */ \
  W(lookup_tail, 0.25)                  /* a surcharge for the last workgroups, which leave the chip half idle */ \
  W(lookup_sharpness, 3)
// clang-format on

#endif

/* The fixed texts in kernels. scripts/embed-text makes each array from the header of that name. */
#ifndef CODELETS_TEXTS_H
#define CODELETS_TEXTS_H

extern const char amd_text[], arithmetic_text[], call_text[], cpu_exp_text[], cpu_rows_text[], cpu_tally_text[],
    cpu_team_text[], cpu_window_text[], cuda_like_text[], emulator_text[], gpu_patches_text[], gpu_tally_text[],
    gpu_team_text[], gpu_window_text[], host_text[], interpolation_text[], nvidia_text[], opencl_shuffles_text[],
    opencl_text[], packer_text[], points_text[], ptx_copies_text[], random_text[], tables_text[], tally_text[];

#endif

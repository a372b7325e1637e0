ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE $(LIBCONFIG_CFLAGS) $(STARPU_CFLAGS) $(CUDA_CFLAGS) $(MPI_CFLAGS) $(HDF5_CFLAGS) \
	$(PNG_CFLAGS) $(NETCDF_CFLAGS)
# The interpreter is the judge of every kernel, so the compiler may not contract its arithmetic either.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -Wall -Wextra $(WERROR)

noinst_LTLIBRARIES = libcore.la
libcore_la_LIBADD = $(LIBCONFIG_LIBS) $(STARPU_LIBS) $(CUDA_LIBS) $(HIP_LIBS) $(OPENCL_LIBS) $(MPI_LIBS) $(HDF5_LIBS) \
	$(PNG_LIBS) $(NETCDF_LIBS) $(SLEEF_LIBS) -lm
nodist_libcore_la_SOURCES = texts.c
libcore_la_SOURCES = \
	support/arena.c support/arena.h support/box.h support/clock.h support/copy.c support/copy.h support/error.c \
	support/error.h support/files.c support/files.h support/hash.c support/hash.h support/mesh.c support/mesh.h \
	support/mesh_geometry.c support/mesh_order.c support/order.c support/order.h support/random.h support/tally.h \
	support/tally_result.c support/tally_result.h support/text.c support/text.h pipelines/advection.c \
	pipelines/boundary.c pipelines/build.c pipelines/build.h pipelines/calls.c pipelines/control.c \
	pipelines/differences.c pipelines/expression.c pipelines/expression.h pipelines/files.c pipelines/finish.c \
	pipelines/graph.c pipelines/graph.h pipelines/grid.c pipelines/lower.c pipelines/lower.h pipelines/mesh.c \
	pipelines/mesh.h pipelines/mesh_operators.c pipelines/mesh_walls.c pipelines/methods.c pipelines/methods.h \
	pipelines/names.c pipelines/operators.h pipelines/ops.c pipelines/outputs.c pipelines/pipeline.c \
	pipelines/pipeline.h pipelines/prepass.c pipelines/prepass.h pipelines/program.c pipelines/reductions.c \
	pipelines/renumber.c pipelines/reuse.c pipelines/sampling.c pipelines/settings.c pipelines/settings.h \
	pipelines/settings_read.c pipelines/stabilised.c pipelines/states.c pipelines/step.c pipelines/tableau.c \
	pipelines/timing.c pipelines/values.c pipelines/vectors.c pipelines/weights.c scheduler/choices.c \
	scheduler/cpu_model.c scheduler/cpu_strategies.c scheduler/cpu_tiling.c scheduler/cpu_tiling.h \
	scheduler/flatten.c scheduler/flow.c scheduler/gpu_model.c scheduler/gpu_shapes.c scheduler/gpu_sweep.c \
	scheduler/gpu_team.c scheduler/gpu_team.h scheduler/gpu_tiling.c scheduler/gpu_tiling.h scheduler/group.c \
	scheduler/group.h scheduler/hexagons.c scheduler/hexagons.h scheduler/levels.c scheduler/line_streaming.c \
	scheduler/links.c scheduler/links.h scheduler/machine.c scheduler/machine.h scheduler/mincut.c \
	scheduler/mincut.h scheduler/model.c scheduler/neighbours.c scheduler/ordering.c scheduler/partition.c \
	scheduler/partition.h scheduler/plan.h scheduler/plane_streaming.c scheduler/regions.c \
	scheduler/register_streaming.c scheduler/report.c scheduler/search.c scheduler/shared_tile.c \
	scheduler/stages.c scheduler/stages.h scheduler/table_sweeps.c scheduler/team_line.c scheduler/team_planes.c \
	scheduler/variants.c scheduler/wavefront.c scheduler/wavefront.h scheduler/window.c codelets/cache.c \
	codelets/cache.h codelets/cache_trim.c codelets/call.h codelets/code_object.c codelets/code_object.h \
	codelets/compile.c codelets/cpu_emit.h codelets/cpu_kernel.c codelets/cpu_passes.c codelets/cpu_reads.c \
	codelets/cuda.c codelets/emit.h codelets/emit_body.c codelets/emit_common.c codelets/generate.c \
	codelets/gpu_exchange.c codelets/gpu_frame.c codelets/gpu_hexagon_kernel.c codelets/gpu_region.c \
	codelets/gpu_sweep_kernel.c codelets/gpu_team_frame.c codelets/gpu_tile_kernel.c codelets/gpu_window_kernel.c \
	codelets/hip.c codelets/host.c codelets/interpreter.c codelets/lookups.c codelets/lookups.h codelets/module.h \
	codelets/opencl.c codelets/opencl_devices.c codelets/opencl_devices.h codelets/region_table.c \
	codelets/table_kernel.c codelets/texts.h io/array.c io/array.h io/canvas.c io/canvas.h io/csv.c io/gmsh.c \
	io/growing.c io/growing.h io/hdf.c io/hdf.h io/hdf_driver.c io/hdf_read.c io/journal.c io/journal.h \
	io/mesh_picture.c io/mesh_read.c io/mesh_read.h \
	io/npy.c io/npy_read.c io/output.h io/picture.c io/safety.c io/safety.h io/series.c io/ugrid.c io/xdmf.c \
	runtime/api.c runtime/api_arrays.c runtime/api_describe.c runtime/api_hosting.c runtime/api_plan.c \
	runtime/backend.c runtime/backend.h runtime/bench.c runtime/checkpoint.c runtime/energy.c runtime/engine.c \
	runtime/engine.h runtime/executable.c runtime/executable.h runtime/flight.c runtime/flight.h runtime/gather.c \
	runtime/group_run.c runtime/guard_files.c runtime/halos.c runtime/inputs.c runtime/layout.c runtime/layout.h \
	runtime/measure.c runtime/memory.c runtime/mesh_arrays.c runtime/options.c runtime/placement.c \
	runtime/plan_file.c runtime/planning.c runtime/ranks.c runtime/ranks.h runtime/routes.c runtime/routes.h \
	runtime/run.c runtime/sampling.c runtime/sampling.h runtime/scribe.c runtime/scribe.h runtime/solver.h \
	runtime/startup.c runtime/stepping.c runtime/store.c runtime/store.h runtime/task.c runtime/task.h \
	runtime/tools.c runtime/tools.h runtime/trace.c runtime/trace.h runtime/transfer.c runtime/tune.c \
	runtime/workers.c runtime/workers.h runtime/writers.c

kernel_texts = \
	support/random.h support/tally.h codelets/call.h codelets/text/amd.h codelets/text/arithmetic.h \
	codelets/text/cpu_rows.h codelets/text/cpu_tally.h codelets/text/cpu_team.h codelets/text/cpu_window.h \
	codelets/text/cuda_like.h codelets/text/emulator.h codelets/text/gpu_patches.h codelets/text/gpu_tally.h \
	codelets/text/gpu_team.h codelets/text/gpu_window.h codelets/text/host.h codelets/text/nvidia.h \
	codelets/text/opencl.h codelets/text/opencl_shuffles.h codelets/text/ptx_copies.h codelets/text/tables.h

texts.c: $(kernel_texts) scripts/embed-text
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed-text $(kernel_texts)) >$@.part && mv $@.part $@

CLEANFILES = texts.c

lib_LTLIBRARIES = libstpipe.la
libstpipe_la_SOURCES =
libstpipe_la_LIBADD = libcore.la
libstpipe_la_LDFLAGS = $(RUN_PATHS) -version-info 0:0:0 -export-symbols-regex '^stpipe_'
include_HEADERS = include/stpipe.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = stpipe.pc

# The command also uses runtime/tools.h, which the shared library does not export.
bin_PROGRAMS = stpipe
stpipe_SOURCES = cli/arguments.c cli/arguments.h cli/main.c cli/progress.c cli/progress.h
stpipe_LDADD = libcore.la
stpipe_LDFLAGS = $(RUN_PATHS)

# For scripts/fuzz.
EXTRA_PROGRAMS = fuzzer
fuzzer_SOURCES = tests/fuzz/fuzz.c
fuzzer_LDADD = libcore.la
fuzzer_LDFLAGS = $(RUN_PATHS) -Wc,-fsanitize=fuzzer

dist_man_MANS = cli/stpipe.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = cli/completion/stpipe

examplesdir = $(pkgdatadir)/examples

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(examplesdir)"
	$(INSTALL_DATA) $(srcdir)/examples/*.cfg $(srcdir)/examples/*.geo "$(DESTDIR)$(examplesdir)"

uninstall-local:
	for example in $(srcdir)/examples/*.cfg $(srcdir)/examples/*.geo; do \
	  rm -f "$(DESTDIR)$(examplesdir)/$${example##*/}"; \
	done

print-flags:
	@echo $(AM_CPPFLAGS) $(AM_CFLAGS)

EXTRA_DIST = $(kernel_texts) .clang-format .clang-tidy LICENSE README.md bench docs examples pyproject.toml scripts tests

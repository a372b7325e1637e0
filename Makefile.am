ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE $(LIBCONFIG_CFLAGS) $(JANSSON_CFLAGS) $(STARPU_CFLAGS) $(CUDA_CFLAGS) $(MPI_CFLAGS) \
	$(HDF5_CFLAGS) $(CAIRO_CFLAGS) $(NETCDF_CFLAGS)
# The interpreter is the judge of every kernel, so the compiler may not contract its arithmetic either.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -Wall -Wextra $(WERROR)

noinst_LTLIBRARIES = libcore.la
libcore_la_LIBADD = $(LIBCONFIG_LIBS) $(JANSSON_LIBS) $(STARPU_LIBS) $(CUDA_LIBS) $(HIP_LIBS) $(OPENCL_LIBS) \
	$(MPI_LIBS) $(HDF5_LIBS) $(CAIRO_LIBS) $(NETCDF_LIBS) $(SLEEF_LIBS) -lm
nodist_libcore_la_SOURCES = texts.c
libcore_la_SOURCES =
include support/sources.am
include pipelines/sources.am
include scheduler/sources.am
include codelets/sources.am
include io/sources.am
include runtime/sources.am

texts.c: $(kernel_texts) scripts/embed-text
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed-text $(kernel_texts)) >$@.part && mv $@.part $@

CLEANFILES = texts.c

lib_LTLIBRARIES = libstpipe.la
libstpipe_la_SOURCES =
libstpipe_la_LIBADD = libcore.la
libstpipe_la_LDFLAGS = $(RUN_PATHS) -version-info 1:0:1 -export-symbols-regex '^stpipe_'
include_HEADERS = include/stpipe.h include/stpipe.f90

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = stpipe.pc

cmakedir = $(libdir)/cmake/stpipe
cmake_DATA = stpipe-config.cmake stpipe-config-version.cmake
CLEANFILES += $(cmake_DATA)

$(cmake_DATA): %: packaging/%.in Makefile
	$(AM_V_GEN)sed 's|[@]libdir@|$(libdir)|; s|[@]includedir@|$(includedir)|; s|[@]PACKAGE_VERSION@|$(VERSION)|' $< >$@

# The command also uses runtime/api/tools.h, which the shared library does not export.
bin_PROGRAMS = stpipe
stpipe_SOURCES = cli/arguments.c cli/arguments.h cli/main.c cli/progress.c cli/progress.h
stpipe_LDADD = libcore.la
stpipe_LDFLAGS = $(RUN_PATHS)

# For bench/fit.
noinst_PROGRAMS += judge
judge_SOURCES = bench/fit/judge.c cli/arguments.c cli/arguments.h
judge_LDADD = libcore.la
judge_LDFLAGS = $(RUN_PATHS)

# For scripts/fuzz.
EXTRA_PROGRAMS = fuzzer
fuzzer_SOURCES = tests/fuzz/fuzz.c
fuzzer_LDADD = libcore.la
fuzzer_LDFLAGS = $(RUN_PATHS) -Wc,-fsanitize=fuzzer

dist_man_MANS = cli/stpipe.1
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = cli/completion/stpipe

examplesdir = $(pkgdatadir)/examples

installed_examples = *.cfg *.geo *.c *.h *.f90 CMakeLists.txt
installed_manual = README.md CHANGELOG.md LICENSE docs/*.md docs/pictures/*.png

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(examplesdir)" "$(DESTDIR)$(docdir)/docs/pictures"
	for name in $$(cd $(srcdir)/examples && echo $(installed_examples)); do \
	  $(INSTALL_DATA) $(srcdir)/examples/$$name "$(DESTDIR)$(examplesdir)" || exit; \
	done
	for name in $$(cd $(srcdir) && echo $(installed_manual)); do \
	  $(INSTALL_DATA) $(srcdir)/$$name "$(DESTDIR)$(docdir)/$$name" || exit; \
	done

uninstall-local:
	for name in $$(cd $(srcdir)/examples && echo $(installed_examples)); do rm -f "$(DESTDIR)$(examplesdir)/$$name"; done
	for name in $$(cd $(srcdir) && echo $(installed_manual)); do rm -f "$(DESTDIR)$(docdir)/$$name"; done

# For tests/test_units.py.
unit-test:
	$(COMPILE) -I$(srcdir) -c "$(SOURCE)" -o "$(PROGRAM).o"
	$(LIBTOOL) --silent --tag=CC --mode=link $(CC) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) $(RUN_PATHS) "$(PROGRAM).o" libcore.la \
	  -lcmocka -o "$(PROGRAM)"

print-flags:
	@echo $(AM_CPPFLAGS) $(AM_CFLAGS)

EXTRA_DIST = $(kernel_texts) .clang-format .clang-tidy CHANGELOG.md LICENSE README.md bench docs examples packaging \
	pyproject.toml python scripts tests

# `make dist`: one archive that runs from any folder, on any Linux with glibc 2.28 or later.
#
# wallprof itself is static. The libraries that go into other programs cannot be, so they are built
# against the headers and libraries of that oldest glibc, in OLD_GLIBC. The tests on what clusters
# run, an old system, Slurm and other Pythons, have their targets here too.

OLD_GLIBC ?= build/old-glibc
DIST_NAME := wallprof-$(VERSION)-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
DIST_TREE := $(BUILD)/dist/$(DIST_NAME)
# Debian's compiler does not look in a root's usr/lib64 by itself.
OLD_CC = $(CC) --sysroot=$(abspath $(OLD_GLIBC)) -B$(abspath $(OLD_GLIBC))/usr/lib64 \
	-L$(abspath $(OLD_GLIBC))/usr/lib64
OLD_BUILD := $(BUILD)/dist/old-glibc
# See mk/static/trace_pipe.h.
READ_TRACE := $(BUILD)/dist/read-trace
# Those of its shared libraries that are not in the static program too.
BUNDLED_PACKAGES := libtracefs-dev libtracecmd-dev
DIST_MPI_LIBRARIES := $(MPI_FLAVOURS:%=$(OLD_BUILD)/libwallprof-mpi%.so)

.PHONY: dist test-dist test-slurm test-pythons

dist: $(BUILD)/dist/wallprof $(READ_TRACE) $(DIST_MPI_LIBRARIES) manual | $(OLD_GLIBC)
	rm -rf $(DIST_TREE)
	$(MAKE) BUILD=$(OLD_BUILD) CC='$(OLD_CC)' DESTDIR=$(DIST_TREE) PREFIX= LIBDIR=/lib \
		install-library install-mpi
	$(MAKE) DESTDIR=$(DIST_TREE) PREFIX= install-manual
	sed -i 's|^prefix=.*|prefix=$${pcfiledir}/../..|; s|^libdir=.*|libdir=$${prefix}/lib|' \
		$(DIST_TREE)/lib/pkgconfig/wallprof.pc
	install -D -t $(DIST_TREE)/bin $<
	install -D -t $(DIST_TREE)/libexec/wallprof $(READ_TRACE) \
		$$(ldd $(READ_TRACE) | awk '$$2 == "=>" {print $$3}')
	install $$(ldd $(READ_TRACE) | awk '$$1 ~ /^\// {print $$1}') $(DIST_TREE)/libexec/wallprof/ld.so
	scripts/licence-notices $<.map libzydis-dev libzycore-dev $(BUNDLED_PACKAGES) \
		>$(DIST_TREE)/LICENSES
	tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w \
		--file $(BUILD)/$(DIST_NAME).tar.gz --directory $(dir $(DIST_TREE)) $(DIST_NAME)
	@echo $(BUILD)/$(DIST_NAME).tar.gz

# cli/memory_limit.c stands in for glibc's malloc(), and comes first.
$(BUILD)/dist/wallprof: $(CLI_OBJECTS) $(STATIC_OBJECTS) $(BUILD)/mk/static/trace_pipe.o \
		$(BUILD)/core.a $(BUILD)/zydis.a
	@mkdir -p $(@D)
	$(call link_statically,$(filter-out libtracecmd,$(PACKAGES)),-z muldefs -u pfm_initialize -lpfm)

$(READ_TRACE): $(BUILD)/mk/static/read_trace.o $(BUILD)/core.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -s -o $@ $^ $(LIBS)

# Intel MPI, Cray MPICH and MVAPICH share MPICH's interface under other file names, so that library
# names none, and uses the MPI of its program. Open MPI's has had one name since version 3.
$(OLD_BUILD)/libwallprof-mpi-openmpi.so: MPI_LINK = $(shell mpicc.openmpi --showme:link)
$(DIST_MPI_LIBRARIES): $(OLD_BUILD)/libwallprof-mpi-%.so: $(MPI_SOURCES) \
		$(wildcard lib/*.h lib/mpi/*.h) | $(OLD_GLIBC)
	@mkdir -p $(@D)
	$(OLD_CC) -I. $(filter -I%,$(shell mpicc.$* -show)) -D_GNU_SOURCE -std=gnu11 -pthread \
		$(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared -Wl,-z,lazy -o $@ \
		$(MPI_SOURCES) $(MPI_LINK) -ldl

build/old-glibc:
	scripts/fetch-old-glibc $@

build/old-kernel:
	scripts/fetch-old-kernel $@

build/slurm:
	scripts/fetch-slurm $@

build/python-%:
	scripts/fetch-python $* $@

test-dist:
	scripts/test dist

test-slurm:
	scripts/test slurm

test-pythons:
	scripts/test pythons

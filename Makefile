# `make` builds build/wallprof. `make SANITIZE=1` builds the same under build/sanitize.
# Sources are found by folder, so a new file needs no line here. mk/ has the rules for the manual,
# for installing and for the static recorder.

VERSION := 0.1.0
CLANG ?= clang
# Ubuntu's bpftool on PATH is a wrapper that works only with the running kernel's own package.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool) $(shell command -v bpftool) \
	/usr/sbin/bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

ifdef STATIC
BUILD ?= build/static
VARIANT_FLAGS := -DWP_RECORD_ONLY -ffunction-sections -fdata-sections
endif
# For `make static-arm64`: clang and lld, with Debian's arm64 libraries unpacked in SYSROOT.
ifdef SYSROOT
CC := $(CLANG) --target=aarch64-linux-gnu --sysroot=$(SYSROOT)
# Or lld would drop the section of commands, which only its start and stop symbols refer to.
LDFLAGS += -fuse-ld=lld -Wl,-z,nostart-stop-gc
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	pkg-config
endif
ifdef SANITIZE
BUILD ?= build/sanitize
SANITIZERS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build

PACKAGES := glib-2.0 jansson libbpf libelf libdw liblzma libzstd zlib ncursesw libprotobuf-c \
	libtraceevent libtracecmd
RECORDER_PACKAGES := glib-2.0 jansson libbpf libdw liblzma libzstd zlib libtraceevent
# CI sets WERROR=1. Elsewhere, a newer compiler's new warning must not stop the build.
FATAL_WARNINGS := $(if $(WERROR),-Werror)
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes $(FATAL_WARNINGS)
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags \
	$(if $(STATIC),$(RECORDER_PACKAGES),$(PACKAGES))))
# RHEL 9 has GLib 2.68. With these, the compiler warns of any call that came later.
GLIB_FLAGS := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
ALL_CPPFLAGS := -I. -isystem $(BUILD)/gen -D_GNU_SOURCE -DWP_VERSION='"$(VERSION)"' \
	$(GLIB_FLAGS) $(PACKAGE_FLAGS) $(VARIANT_FLAGS) $(CPPFLAGS)
ALL_CFLAGS := -std=gnu11 -pthread $(WARNINGS) $(CFLAGS) $(SANITIZERS)
LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lZydis -lm

sources = $(sort $(wildcard $(foreach folder,$(1),$(folder)/*.c $(folder)/*/*.c \
	$(folder)/*/*/*.c)))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call sources,$(1)))

SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/gen/%.skel.h,$(wildcard bpf/*.bpf.c))
PROTO_SOURCES := $(patsubst views/export/%.proto,$(BUILD)/gen/%.pb-c.c,$(wildcard views/export/*.proto))
CORE_OBJECTS := $(call objects,base recording symbols collector analysis views) $(PROTO_SOURCES:.c=.o) \
	$(BUILD)/lib/hooks/preload.o
CLI_OBJECTS := $(call objects,cli)
# The PMPI library, for each MPI that Debian has installed, or for the one that MPICC names.
MPI_FLAVOURS := $(foreach name,mpich openmpi,$(if $(shell command -v mpicc.$(name)),-$(name)))
MPI_LIBRARIES := $(if $(MPICC),$(BUILD)/libwallprof-mpi.so,\
	$(MPI_FLAVOURS:%=$(BUILD)/libwallprof-mpi%.so))
MPI_SOURCES := lib/channel.c $(wildcard lib/mpi/*.c)
# libwallprof runs inside other programs, so it is built without the sanitizers.
SONAME := libwallprof.so.1
LIBRARY_SOURCES := $(wildcard lib/*.c)
LIBRARIES := $(addprefix $(BUILD)/,libwallprof.a libwallprof.so $(SONAME))
# What `record` preloads: the OpenMP hooks, and the code that carries them across an exec.
HOOKS := $(BUILD)/libwallprof-hooks.so
HOOKS_SOURCES := lib/channel.c $(wildcard lib/hooks/*.c lib/openmp/*.c)
SUPPORT_OBJECTS := $(call objects,tests/support tests/fuzz)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/unit))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/tools))

.PHONY: all library mpi tests test-tools test-kernels test-arm64 fuzz bench accuracy examples clean host-flags bpf-flags
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/wallprof library

library: $(LIBRARIES) $(HOOKS)

mpi: $(MPI_LIBRARIES)

test-tools: all mpi $(TEST_TOOLS)

tests: test-tools $(UNIT_TESTS)

test-kernels:
	scripts/test kernels

test-arm64:
	scripts/test arm64

fuzz:
	+CLANG=$(CLANG) scripts/fuzz $(FUZZ_SECONDS)

bench: all examples $(TEST_TOOLS)
	python3 -m bench --build $(BUILD) $(BENCH_ARGS)

accuracy: all mpi
	python3 -m accuracy --wallprof $(BUILD)/wallprof $(ACCURACY_ARGS)

examples: $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

clean:
	rm -rf build

$(BUILD)/wallprof: $(CLI_OBJECTS) $(BUILD)/core.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(MPI_LIBRARIES): $(MPI_SOURCES) $(wildcard lib/*.h lib/mpi/*.h)
	@mkdir -p $(@D)
	$(or $(MPICC),$(patsubst libwallprof-mpi-%.so,mpicc.%,$(@F))) -I. -D_GNU_SOURCE -std=gnu11 \
		-pthread $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared -o $@ $(MPI_SOURCES)

$(HOOKS): $(HOOKS_SOURCES) $(wildcard lib/*.h lib/*/*.h) recording/openmp.h lib/openmp/versions.map
	@mkdir -p $(@D)
	$(CC) -I. -D_GNU_SOURCE -std=gnu11 -pthread $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC \
		-ftls-model=initial-exec -fvisibility=hidden -shared -o $@ $(HOOKS_SOURCES) \
		-Wl,--version-script=lib/openmp/versions.map,-z,nodelete,--as-needed -ldl

# Where `record` looks for the hooks last.
$(BUILD)/collector/sources/hooks/inject.o host-flags: ALL_CPPFLAGS += -DWP_LIBDIR='"$(LIBDIR)"'

# One object, in which only the API is global, serves both libraries.
$(BUILD)/libwallprof.o: $(LIBRARY_SOURCES) $(wildcard lib/*.h)
	@mkdir -p $(@D)
	$(CC) -I. -D_GNU_SOURCE -std=gnu11 $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fno-lto -fPIC \
		-fno-plt -ftls-model=initial-exec -fvisibility=hidden -nostdlib -r -o $@ $(LIBRARY_SOURCES)
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/libwallprof.a: $(BUILD)/libwallprof.o
	$(AR) rcs $@ $<

# It is never unloaded, since threads call it when they exit.
$(BUILD)/$(SONAME): $(BUILD)/libwallprof.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -shared -Wl,-soname,$(SONAME),-z,nodelete -o $@ $<

$(BUILD)/libwallprof.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/core.a: $(CORE_OBJECTS)
$(BUILD)/support.a: $(SUPPORT_OBJECTS)
$(BUILD)/core.a $(BUILD)/support.a:
	@mkdir -p $(@D) && rm -f $@
	$(AR) qcs $@ $^

$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(BUILD)/support.a $(BUILD)/core.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

$(BUILD)/fuzzer: $(BUILD)/support.a $(BUILD)/core.a
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/examples/%: examples/%.c $(BUILD)/libwallprof.a
	@mkdir -p $(@D)
	$(CC) -O2 -g -fopenmp -Ilib -o $@ $^ -lm

# Reading glib.h is a quarter of the time that a file takes to compile, so that is done once.
GLIB_HEADER := $(BUILD)/gen/precompiled.h

$(GLIB_HEADER).gch: | $(BUILD)/libraries-checked
	@mkdir -p $(@D)
	echo '#include <glib.h>' >$(GLIB_HEADER)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MD -MP -x c-header -o $@ $(GLIB_HEADER)

$(BUILD)/%.o: %.c $(GLIB_HEADER).gch
	@mkdir -p $(@D)
	$(CC) -include $(GLIB_HEADER) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

# Kernel programs, embedded through libbpf skeletons.
BPF_ARCH := $(shell $(CC) -dumpmachine | sed 's/-.*//; s/x86_64/x86/; s/aarch64/arm64/')
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter $(FATAL_WARNINGS) \
	-I. -fdebug-compilation-dir=. -D__TARGET_ARCH_$(BPF_ARCH) \
	-idirafter /usr/include/$(shell cc -print-multiarch)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c -o $@ $<

$(BUILD)/gen/%.skel.h: $(BUILD)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $(@:.skel.h=.linked.o) $<
	$(BPFTOOL) gen skeleton $(@:.skel.h=.linked.o) name $*_bpf >$@

$(call objects,collector): | $(SKELETONS)

$(BUILD)/gen/%.pb-c.c: views/export/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=views/export --c_out=$(@D) $<

$(BUILD)/gen/%.pb-c.o: $(BUILD)/gen/%.pb-c.c
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<

$(call objects,views/export): | $(PROTO_SOURCES)

# Files that .incbin embeds, which the compiler's dependency lists do not name.
$(BUILD)/analysis/load/calls/runtimes.o: analysis/load/calls/runtimes.conf
$(BUILD)/views/export/html.o $(BUILD)/views/export/scale_page.o: $(wildcard views/web/*)

# For scripts/lint. mpicc tells where mpi.h is.
host-flags: $(SKELETONS) $(PROTO_SOURCES)
	$(info -std=gnu11 -fopenmp -Ilib $(ALL_CPPFLAGS) \
		$(patsubst -I%,-isystem %,$(filter -I%,$(shell mpicc -show 2>/dev/null))))

bpf-flags:
	$(info $(BPF_FLAGS))

include mk/static.mk mk/manual.mk mk/install.mk

-include $(GLIB_HEADER).d $(patsubst %.c,$(BUILD)/%.d,$(call sources,base recording symbols collector analysis views cli tests lib))

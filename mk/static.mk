# wallprof-record: the recorder alone, as one static file, for this machine and for arm64.

RECORDER_SOURCES := $(filter-out collector/sources/import/% collector/study/%,\
		$(call sources,base recording symbols collector)) \
	lib/hooks/preload.c views/format/json.c views/format/term.c \
	$(addprefix cli/,main.c options.c help.c perf_hints.c messages.c progress.c values.c suggest.c \
		interrupt.c out_of_memory.c running.c commands/record.c commands/ctl.c commands/doctor.c)

.PHONY: static static-arm64

static:
	$(MAKE) STATIC=1 SANITIZE= BUILD=build/static build/static/wallprof-record.LICENSES

static-arm64: build/arm64/sysroot
	$(MAKE) STATIC=1 SANITIZE= BUILD=build/arm64 SYSROOT=$(abspath $<) \
		build/arm64/wallprof-record.LICENSES

build/arm64/sysroot:
	scripts/fetch-sysroot arm64 $@ libc6-dev libgcc-12-dev libbpf-dev libbz2-dev libdw-dev \
		libdebuginfod-dev libglib2.0-dev libiberty-dev libjansson-dev libtraceevent-dev \
		libzstd-dev libzydis-dev

build/arm64/guest:
	scripts/fetch-sysroot arm64 $@ busybox-static linux-image-arm64

STATIC_OBJECTS := $(patsubst %,$(BUILD)/mk/static/%.o,accounts dlopen search_tree)

# $(call link_statically,PACKAGES[,FLAGS]): a recipe. The linker warns that glibc's user database and dlopen
# need shared libraries, which the files in mk/static/ see to.
link_statically = $(CC) $(ALL_CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections,-Map=$@.map \
	-Wl,--wrap=dlopen,--wrap=dlsym,--wrap=dlclose,--wrap=getpwuid_r,--wrap=getgrouplist -o $@ $^ \
	$(shell $(PKG_CONFIG) --static --libs $(1)) $(2) -liberty -lm 2>$@.log || \
	{ cat $@.log >&2; false; }

$(BUILD)/wallprof-record: $(addprefix $(BUILD)/,$(RECORDER_SOURCES:.c=.o)) $(STATIC_OBJECTS) \
		$(BUILD)/zydis.a
	$(call link_statically,$(RECORDER_PACKAGES))

$(BUILD)/wallprof-record.LICENSES: $(BUILD)/wallprof-record scripts/licence-notices LICENSE
	SYSROOT=$(SYSROOT) scripts/licence-notices $<.map libzydis-dev libzycore-dev >$@

# Debian has no static Zydis, so its decoder is compiled from the source package.
$(BUILD)/zydis.a:
	scripts/fetch-source libzydis-dev $(BUILD)/zydis
	cd $(BUILD)/zydis && $(CC) -O2 -DNDEBUG $(VARIANT_FLAGS) -Iinclude -Isrc -c \
		src/Decoder.c src/DecoderData.c src/Register.c src/SharedData.c
	$(AR) rcs $@ $(BUILD)/zydis/*.o

-include $(wildcard $(BUILD)/mk/static/*.d)

# Nothing that needs a library is compiled until all are known to be there, and new enough.

$(BUILD)/libraries-checked: scripts/check-libraries
	CC='$(CC) $(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' CLANG='$(CLANG)' BPFTOOL='$(BPFTOOL)' \
		$< $(if $(STATIC),$(RECORDER_PACKAGES),$(PACKAGES))
	@mkdir -p $(@D) && touch $@

$(CORE_OBJECTS) $(CLI_OBJECTS) $(PROTO_SOURCES) $(patsubst %.c,$(BUILD)/%.o,$(wildcard bpf/*.bpf.c)): \
	| $(BUILD)/libraries-checked

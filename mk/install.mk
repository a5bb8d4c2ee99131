# `make install`, `make uninstall` and `make deb`. docs/install.md describes them.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/wallprof
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions

HEADERS := wallprof.h wallprof.f90
# The manual and the files that it links to. They keep their places, so that the links hold.
LINKED_COMMAND := grep -oh ']([.][.]/[^)]*)' docs/*.md | sed 's|^]([.][.]/||; s|[\#)].*||'
DOCUMENTS = $(sort $(shell find README.md LICENSE docs examples $$($(LINKED_COMMAND)) -type f))

# $(call place,PATH): where PATH is written, quoted for the shell.
place = '$(subst ','\'',$(DESTDIR)$(1))'
page_path = $(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)
# $(call for_pkg_config,PATH): PATH as sed's replacement, with its spaces escaped for pkg-config.
for_pkg_config = $$(printf %s '$(subst ','\'',$(1))' | sed "s/[ '\#]/\\\\&/g; s/[\\\\&|]/\\\\&/g")
# Only where the loader's cache covers LIBDIR, as it does /usr/local/lib.
refresh_loader = PATH=$$PATH:/sbin; if [ -z '$(DESTDIR)' ] && [ -w /etc/ld.so.cache ] && \
	ldconfig -vNX 2>/dev/null | cut -d: -f1 | grep -qxF $(call place,$(LIBDIR)); then ldconfig; fi

define newline


endef

.PHONY: install install-library install-mpi install-manual uninstall deb

install: $(BUILD)/wallprof install-library install-mpi install-manual
	install -D $< $(call place,$(BINDIR)/wallprof)

install-library: library
	install -D -m 644 -t $(call place,$(PREFIX)/include) $(HEADERS:%=lib/%)
	install -D -m 644 -t $(call place,$(LIBDIR)) $(BUILD)/libwallprof.a $(BUILD)/$(SONAME) $(HOOKS)
	ln -sf $(SONAME) $(call place,$(LIBDIR)/libwallprof.so)
	sed -e "s|@PREFIX@|$(call for_pkg_config,$(PREFIX))|; s|@VERSION@|$(VERSION)|" \
		-e "s|@LIBDIR@|$(call for_pkg_config,$(LIBDIR))|" lib/wallprof.pc.in | \
		install -D -m 644 /dev/stdin $(call place,$(LIBDIR)/pkgconfig/wallprof.pc)
	@$(refresh_loader)

# Those that `make mpi` has built, or builds in this run. It follows the library so that the two
# never run ldconfig at once.
install-mpi: $(wildcard $(MPI_LIBRARIES)) $(filter mpi,$(MAKECMDGOALS)) | install-library
	find $(BUILD) -maxdepth 1 -name 'libwallprof-mpi*.so' \
		-exec install -m 644 -t $(call place,$(LIBDIR)) {} +
	@$(refresh_loader)

install-manual: manual
	$(if $(BUILT_PAGES),,$(warning $(SCDOC) is missing, so the man pages are left out))
	$(foreach page,$(notdir $(BUILT_PAGES)),\
		install -D -m 644 $(BUILD)/man/$(page) $(call place,$(call page_path,$(page)))$(newline))
	install -D -m 644 $(BUILD)/completion/wallprof.bash $(call place,$(BASH_COMPLETION_DIR)/wallprof)
	install -D -m 644 $(BUILD)/completion/wallprof.zsh $(call place,$(ZSH_COMPLETION_DIR)/_wallprof)
	$(foreach file,$(DOCUMENTS),install -D -m 644 $(file) $(call place,$(DOCDIR)/$(file))$(newline))

# It builds nothing. Directories that other programs share, such as bin/ and man1/, stay.
uninstall:
	rm -f $(call place,$(BINDIR)/wallprof) \
		$(foreach file,$(HEADERS),$(call place,$(PREFIX)/include/$(file))) \
		$(foreach file,$(notdir $(LIBRARIES) $(HOOKS)) pkgconfig/wallprof.pc,\
			$(call place,$(LIBDIR)/$(file))) \
		$(call place,$(LIBDIR))/libwallprof-mpi*.so \
		$(foreach page,$(PAGES),$(call place,$(call page_path,$(page)))) \
		$(call place,$(BASH_COMPLETION_DIR)/wallprof) $(call place,$(ZSH_COMPLETION_DIR)/_wallprof) \
		$(foreach file,$(DOCUMENTS),$(call place,$(DOCDIR)/$(file)))
	for folder in $(filter-out ./,$(sort $(dir $(DOCUMENTS)))); do \
		(cd $(call place,$(DOCDIR)) && rmdir --parents $$folder) 2>/dev/null || true; \
	done
	rmdir $(call place,$(DOCDIR)) 2>/dev/null || true
	@$(refresh_loader)

deb:
	scripts/build-deb

include mk/libraries.mk mk/dist.mk

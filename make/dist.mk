.PHONY: dist install

VERSION = $(shell sed -n 's|^  <version>\(.*\)</version>|\1|p' pom.xml)
DIST ?= build
PREFIX ?= /usr/local

# Lays out bin/tenon and lib/tenon, where the launcher looks for the application, under the folder $(1).
# A class archive fits only the place where it was made.
define lay_out
	mkdir -p "$(1)/bin" "$(1)/lib"
	rm -rf "$(1)/lib/tenon" "$(1)/bin/tenon"
	cp -R $(APP) "$(1)/lib/tenon"
	rm -rf "$(1)/lib/tenon"/classes-*
	cp bin/tenon "$(1)/bin/tenon"
	chmod -R a+rX "$(1)/lib/tenon" "$(1)/bin/tenon"
endef

dist: build ## Pack build/tenon-VERSION.tar.gz, which runs anywhere with only a JDK
	@rm -rf "$(DIST)/tenon-$(VERSION)"
	@$(call lay_out,$(DIST)/tenon-$(VERSION))
	@cp -R $(wildcard LICENSE README.md docs examples) "$(DIST)/tenon-$(VERSION)"
	@tar -C "$(DIST)" -czf "$(DIST)/tenon-$(VERSION).tar.gz" tenon-$(VERSION)
	@rm -r "$(DIST)/tenon-$(VERSION)"
	@echo "$(DIST)/tenon-$(VERSION).tar.gz"

# Not every shell expands the tilde of PREFIX=~/.local.
install: INTO = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
install: build ## Install as PREFIX/bin/tenon and PREFIX/lib/tenon (PREFIX=/usr/local)
	@$(call lay_out,$(INTO))
	@$(if $(DESTDIR),:,"$(INTO)/bin/tenon" --make-archive || :)
	@echo "Installed $(INTO)/bin/tenon"

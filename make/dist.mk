.PHONY: dist dist-native install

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

# The native executable needs no launcher, so it is bin/tenon itself.
define lay_out_native
	mkdir -p "$(1)/bin"
	install -m 755 $(NATIVE) "$(1)/bin/tenon"
endef

# Packs the layout $(1) and the manual as the archive $(2).
define pack
	rm -rf "$(DIST)/$(2)"
	$(call $(1),$(DIST)/$(2))
	cp -R $(wildcard LICENSE README.md docs examples) "$(DIST)/$(2)"
	tar -C "$(DIST)" -czf "$(DIST)/$(2).tar.gz" $(2)
	rm -r "$(DIST)/$(2)"
	echo "$(DIST)/$(2).tar.gz"
endef

dist: build ## Pack build/tenon-VERSION.tar.gz, which runs anywhere with only a JDK
	@$(call pack,lay_out,tenon-$(VERSION))

# A build in a container makes an executable for Linux on any system.
NATIVE_SYSTEM = $(if $(findstring ELF,$(shell head -c 4 $(NATIVE))),linux,macos)

dist-native: $(NATIVE) ## Pack build/tenon-VERSION-SYSTEM-CPU.tar.gz, which needs no JDK
	@$(call pack,lay_out_native,tenon-$(VERSION)-$(NATIVE_SYSTEM)-$(shell uname -m))

# Not every shell expands the tilde of PREFIX=~/.local.
install: INTO = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
install: build ## Install as PREFIX/bin/tenon and PREFIX/lib/tenon (PREFIX=/usr/local)
	@$(call lay_out,$(INTO))
	@$(if $(DESTDIR),:,"$(INTO)/bin/tenon" --make-archive || :)
	@echo "Installed $(INTO)/bin/tenon"

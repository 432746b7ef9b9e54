# Setting a machine up, the demonstration, installing and packaging.
.PHONY: setup demo install uninstall deb

PREFIX ?= /usr/local
UNIT_FOLDER ?= $(PREFIX)/lib/systemd/system
VERSION = $(shell sed -n 's/^.define NESCD_VERSION "\(.*\)"/\1/p' daemon/service.h)

# Nestopia brings a desktop's libraries along, so it is left out where the other goals need none.
BUILDS_ONLY = $(and $(filter-out setup,$(MAKECMDGOALS)),\
    $(if $(filter-out setup all demo install deb,$(MAKECMDGOALS)),,yes))
SETUP_PACKAGES = $(if $(BUILDS_ONLY),build,test) $(if $(filter deb,$(MAKECMDGOALS)),debhelper)

setup: ## install the Debian and npm packages that the other goals need, or else the tests
	@deploy/setup.sh $(SETUP_PACKAGES)
	@deploy/setup-page.sh

# So that `make -j setup test` compiles nothing before the packages are there.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

demo: all ## build an example through a daemon, replay it, and leave its ROM and a screenshot
	@deploy/demo.sh $(BUILD) examples/tiles

$(BUILD)/%.1: deploy/man/%.1.in deploy/man/render.sh $(BUILD)/%
	@deploy/man/render.sh $< $(BUILD)/$* $(VERSION) >$@

# Made beforehand, so that `sudo make install` leaves no file of root's in the build folder.
all: $(BUILD)/nescd.1 $(BUILD)/nescd-client.1

# Pairs of a source and its place under $(PREFIX).
INSTALLED_PROGRAMS = $(BUILD)/nescd:bin/nescd $(CLIENT):bin/nescd-client
INSTALLED_DATA = \
    $(foreach page,nescd.1 nescd-client.1,$(BUILD)/$(page):share/man/man1/$(page)) \
    $(foreach name,nescd nescd-client,deploy/completion/nescd.bash:share/bash-completion/completions/$(name)) \
    $(foreach name,nescd nescd-client,deploy/completion/nescd.fish:share/fish/vendor_completions.d/$(name).fish) \
    deploy/completion/nescd.zsh:share/zsh/site-functions/_nescd \
    deploy/systemd/nescd.sysusers:lib/sysusers.d/nescd.conf \
    $(foreach page,$(wildcard README.md CHANGELOG.md docs/*.md docs/*.png docs/images/*.png),$(page):share/doc/nescd/$(page))
UNITS := nescd.service nescd.socket

install: $(BUILD)/nescd $(CLIENT) $(BUILD)/nescd.1 $(BUILD)/nescd-client.1 ## install under PREFIX (/usr/local)
	@for pair in $(INSTALLED_PROGRAMS); do \
	    install -D -m 755 "$${pair%:*}" "$(DESTDIR)$(PREFIX)/$${pair##*:}" || exit; done
	@for pair in $(INSTALLED_DATA); do \
	    install -D -m 644 "$${pair%:*}" "$(DESTDIR)$(PREFIX)/$${pair##*:}" || exit; done
	@for unit in $(UNITS); do sed 's|/usr/bin/|$(PREFIX)/bin/|' deploy/systemd/$$unit | \
	    install -D -m 644 /dev/stdin "$(DESTDIR)$(UNIT_FOLDER)/$$unit" || exit; done
	@echo "Installed nescd $(VERSION) under $(DESTDIR)$(PREFIX)"

uninstall: ## remove what `make install` put under PREFIX
	@for pair in $(INSTALLED_PROGRAMS) $(INSTALLED_DATA); do \
	    rm -f "$(DESTDIR)$(PREFIX)/$${pair##*:}" || exit; done
	@for unit in $(UNITS); do rm -f "$(DESTDIR)$(UNIT_FOLDER)/$$unit" || exit; done

deb: all ## make a Debian package in the build folder; needs debhelper
	@deploy/debian/package.sh $(BUILD) $(VERSION)

# One non-recursive build. Each folder adds its part in a *.mk file; all output goes to $(BUILD).
BUILD ?= build
# The dependency files name their objects, so the folder must have one spelling.
override BUILD := $(subst $(CURDIR)/,,$(BUILD))
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wmissing-prototypes $(if $(CI),-Werror)
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.

files = $(sort $(shell find $(1) -name node_modules -prune -o -name '$(2)' -print 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call files,$(1),*.c))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all help clean

all: ## build nescd and nescd-client

help: ## list the targets
	@sed -n 's/^\([a-z_.-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 24

clean: ## remove all output
	rm -rf $(BUILD)

COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE)

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	@$(COMPILE)

$(BUILD)/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

# In the order in which the folders may use each other.
include $(wildcard $(foreach folder,compiler cache daemon clients/replay clients/cli clients/web \
    tests deploy,$(folder)/*.mk))
-include $(call files,$(addprefix $(BUILD)/,generated compiler cache daemon clients tests),*.d)

# Formatting and static checks. F='FILE...' narrows them to some files.
.PHONY: format lint lint-format lint-tidy lint-python lint-types lint-shell lint-layers check

CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14
CODE_FOLDERS := compiler cache daemon clients tests deploy examples docs
# These are for cc65.
FOREIGN := tests/bench/kernels/% tests/bench/held_out/%
LINTED = $(or $(F),$(call files,$(CODE_FOLDERS),*.[ch]) $(call files,$(CODE_FOLDERS),*.py) \
    $(call files,$(CODE_FOLDERS),*.sh) $(call files,deploy,*.bash) $(wildcard .ci/run))
C_FILES = $(filter-out $(FOREIGN),$(filter %.c %.h,$(LINTED)))
PYTHON_FILES = $(filter %.py,$(LINTED))
TYPED_FILES = $(foreach file,$(PYTHON_FILES),$(if $(filter test_%,$(notdir $(file))),,$(file)))
SHELL_FILES = $(filter %.sh %.bash .ci/run,$(LINTED))

format: ## format the C and Python sources
	@$(if $(C_FILES),$(CLANG_FORMAT) -i $(C_FILES))
	@$(if $(PYTHON_FILES),ruff format -q $(PYTHON_FILES))

lint: lint-format lint-tidy lint-python lint-types lint-shell lint-layers ## run every static check

lint-format:
	@$(if $(C_FILES),$(CLANG_FORMAT) --dry-run -Werror $(C_FILES))

lint-tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(C_FILES)))

# The object stands for the source and the headers that it includes.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	@$(CLANG_TIDY) --quiet $*.c -- $(LANGUAGE) $(CPPFLAGS) 2>$@.log || { cat $@.log; false; }
	@mv $@.log $@

lint-python:
	@$(if $(PYTHON_FILES),ruff check -q --output-format concise $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),ruff format -q --check $(PYTHON_FILES))

lint-types:
	@$(if $(TYPED_FILES),$(PYTHON) tests/typecheck.py $(TYPED_FILES))

lint-shell:
	@$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))

lint-layers:
	@$(PYTHON) tests/layers.py

compile_commands.json: $(call files,$(CODE_FOLDERS),*.c) ## for clangd, through bear
	@rm -rf $(BUILD)/bear
	@bear -- $(MAKE) --no-print-directory test-programs BUILD=$(BUILD)/bear CFLAGS=-O0

check: ## all that CI runs
	@.ci/run

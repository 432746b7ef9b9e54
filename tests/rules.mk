# Tests, benchmarks and fuzzers are found by name; tests/run.py says how.
.PHONY: test test-programs sanitize sanitize-threads coverage fuzz fuzzers bench

# Each folder names its archive NAME_LIBRARY, and the system libraries that it needs NAME_LIBS.
defined_here = $(foreach name,$(sort $(filter $(1),$(.VARIABLES))),\
    $(if $(filter file,$(origin $(name))),$($(name))))
PROJECT_ARCHIVES := $(call defined_here,%_LIBRARY)
LINK_PROJECT = -Wl,--start-group $(filter %.a,$^) -Wl,--end-group -Wl,--as-needed \
    $(call defined_here,%_LIBS)

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call files,tests/unit,*_test.c))
CHOSEN_UNIT_TESTS := $(foreach test,$(UNIT_TESTS),\
    $(if $(findstring $(T),$(test:$(BUILD)/%=%))$(if $(T),,all),$(test)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(call files,tests/fuzz,*$(T)*.c))
FUZZERS := $(filter %_fuzz,$(FUZZERS))
FUZZ_SECONDS ?= 10
SANITIZE := -DNESCD_VERIFY_IR -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
PYTHON := NESCD_BUILD='$(abspath $(BUILD))' PYTHONDONTWRITEBYTECODE=1 python3

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(PROJECT_ARCHIVES)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LINK_PROJECT) -lcmocka

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(PROJECT_ARCHIVES)
	@$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(LINK_PROJECT)

# A tests/NAME.mk adds any further program that the suites need as a prerequisite of this.
test-programs: all $(CHOSEN_UNIT_TESTS)

test: test-programs ## run the fast suites; T=text picks some, UPDATE=1 rewrites expected output
	@$(PYTHON) tests/run.py test '$(T)'

sanitize: ## the same under AddressSanitizer and UndefinedBehaviorSanitizer
	@NESCD_SANITIZED=1 $(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitize \
	    CFLAGS='-O1 $(SANITIZE)'

sanitize-threads: ## the daemon's suites under ThreadSanitizer
	@NESCD_SANITIZED=1 TSAN_OPTIONS=halt_on_error=1 $(MAKE) --no-print-directory test \
	    T=$(or $(T),tests/service) BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread'

coverage: ## lines that the suites reach, by folder
	@mkdir -p $(BUILD)/coverage && find $(BUILD)/coverage -name '*.gcda' -delete
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/coverage CFLAGS='-O0 -g --coverage'
	@$(PYTHON) tests/coverage.py $(BUILD)/coverage

fuzzers: $(FUZZERS)
	@$(PYTHON) tests/run.py fuzz '$(T)' --seconds $(FUZZ_SECONDS)

fuzz: ## run each libFuzzer target for FUZZ_SECONDS
	@$(MAKE) --no-print-directory fuzzers BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='-O1 $(SANITIZE) -fsanitize=fuzzer-no-link -Wno-missing-field-initializers'

bench: test-programs ## measure against the targets; T=text picks some
	@$(PYTHON) tests/run.py bench '$(T)'

# What the suites that run programs share: helpers, the reference, and the random programs.
HARNESS_LIBRARY := $(BUILD)/libharness.a

$(HARNESS_LIBRARY): $(call objects,tests/harness tests/reference tests/random)

HARNESS_TOOLS := $(BUILD)/random-programs $(BUILD)/measure-kernel $(BUILD)/time-calls \
    $(BUILD)/time-conversion
$(BUILD)/random-programs: $(BUILD)/tests/tools/random_programs.o
$(BUILD)/measure-kernel: $(BUILD)/tests/tools/measure_kernel.o
$(BUILD)/time-conversion: $(BUILD)/tests/tools/time_conversion.o
$(BUILD)/time-calls: $(BUILD)/tests/tools/time_calls.o
$(HARNESS_TOOLS): $(HARNESS_LIBRARY) $(COMPILER_LIBRARY) $(REPLAY_LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LINK_PROJECT)

test-programs: $(HARNESS_TOOLS)

.PHONY: random
random: $(BUILD)/random-programs ## try COUNT random programs from seed FIRST on
	@$< run $(or $(FIRST),0) $(or $(COUNT),50000)

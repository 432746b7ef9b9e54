# What the suites that run programs share: helpers, the reference, and the random programs.
HARNESS_LIBRARY := $(BUILD)/libharness.a

$(HARNESS_LIBRARY): $(call objects,tests/harness tests/reference tests/random)

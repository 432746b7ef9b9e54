# What the service's benchmarks compare the daemon with.
$(BUILD)/tests/bench/compiler_alone: $(BUILD)/tests/bench/compiler_alone.o $(SERVICE_LIBRARY) \
    $(CACHE_LIBRARY) $(COMPILER_LIBRARY)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SERVICE_LIBS) $(COMPILER_LIBS)

bench: $(BUILD)/tests/bench/compiler_alone

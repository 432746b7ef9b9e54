# Programs that drive the emulator alone.
.PHONY: accuracy
ACCURACY_SUITES := instr_test-v5 instr_timing branch_timing_tests ppu_vbl_nmi vbl_nmi_timing \
    sprite_hit_tests_2005.10.05 oam_read cpu_dummy_reads

$(BUILD)/accuracy: $(BUILD)/tests/replay/accuracy.o
$(BUILD)/dump-states: $(BUILD)/tests/replay/dump_states.o
$(BUILD)/accuracy $(BUILD)/dump-states: $(call objects,clients/replay/emulator)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

test-programs: $(BUILD)/accuracy $(BUILD)/dump-states

accuracy: $(BUILD)/accuracy ## run blargg's test ROMs from ROMS=folder on the emulator
	@test -d "$(ROMS)" || { echo "set ROMS to a copy of christopherpow/nes-test-roms" >&2; exit 2; }
	@cd "$(ROMS)" && roms=$$(find $(ACCURACY_SUITES) -name '*.nes') && \
	    "$(abspath $<)" $$(echo "$$roms" | sort)

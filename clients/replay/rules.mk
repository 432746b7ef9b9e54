# The emulator, the checks and the commands built on them, as one library.
REPLAY_LIBRARY := $(BUILD)/libreplay.a
REPLAY_LIBS := -llua5.4 -lpng -lz -lnettle -ljansson

$(BUILD)/generated/prelude.c: compiler/embed.sh clients/replay/script/prelude.lua
	@mkdir -p $(@D)
	@$< embedded_prelude $(filter %.lua,$^) >$@

$(REPLAY_LIBRARY): $(call objects,clients/replay) $(BUILD)/generated/prelude.o

all: $(REPLAY_LIBRARY)

ACCURACY_SUITES := instr_test-v5 instr_timing branch_timing_tests ppu_vbl_nmi vbl_nmi_timing \
    sprite_hit_tests_2005.10.05 oam_read cpu_dummy_reads

$(BUILD)/accuracy: $(BUILD)/tests/accuracy/accuracy.o $(call objects,clients/replay/emulator)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

.PHONY: accuracy
accuracy: $(BUILD)/accuracy ## run blargg's test ROMs from ROMS=folder on the emulator
	@test -d "$(ROMS)" || { echo "set ROMS to a copy of christopherpow/nes-test-roms" >&2; exit 2; }
	@cd "$(ROMS)" && roms=$$(find $(ACCURACY_SUITES) -name '*.nes') && \
	    "$(abspath $<)" $$(echo "$$roms" | sort)

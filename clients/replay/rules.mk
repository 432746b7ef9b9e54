# The emulator, the checks and the commands built on them, as one library.
REPLAY_LIBRARY := $(BUILD)/libreplay.a
REPLAY_LIBS := -llua5.4 -lpng -lz -lnettle -ljansson

$(BUILD)/generated/prelude.c: compiler/embed.sh clients/replay/script/prelude.lua
	@mkdir -p $(@D)
	@$< embedded_prelude $(filter %.lua,$^) >$@

$(REPLAY_LIBRARY): $(call objects,clients/replay) $(BUILD)/generated/prelude.o

all: $(REPLAY_LIBRARY)

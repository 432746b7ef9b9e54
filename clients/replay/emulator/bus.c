// bus.c: what the CPU reaches beyond RAM and ROM: the registers, OAM DMA, the pads and work RAM.
#include "clients/replay/emulator/chips.h"

#include <string.h>

void bus_report(Emulator *emulator, EventKind kind, uint16_t address, uint8_t value) {
    const ConsoleState *console = &emulator->console;
    if (emulator->observer)
        emulator->observer(emulator->context, &(Event){.kind = kind,
                                                       .address = address,
                                                       .value = value,
                                                       .rendering = ppu_is_rendering(&console->ppu),
                                                       .pc = console->cpu.instruction,
                                                       .cycle = console->cpu.cycle});
}

static uint8_t read_pad(Pads *pads, unsigned pad) {
    if (pads->strobe)
        return pads->held[pad] & 1;
    uint8_t bit = pads->shifting[pad] & 1;
    pads->shifting[pad] = pads->shifting[pad] >> 1 | 0x80;
    return bit;
}

static void strobe_pads(Pads *pads, bool high) {
    if (pads->strobe && !high) {
        memcpy(pads->shifting, pads->held, sizeof pads->held);
        pads->readings++;
    }
    pads->strobe = high;
}

uint8_t bus_read(Emulator *emulator, uint16_t address) {
    ConsoleState *console = &emulator->console;
    uint8_t open_bus = address >> 8; // the last byte fetched, in the usual addressing modes
    if (address < 0x2000 || address >= WORK_RAM_START)
        return emulator_peek(emulator, address);
    if (address < 0x4000)
        return ppu_read(emulator, PPUCTRL | (address & 7));
    if (address == APU_STATUS)
        return apu_read_status(&console->apu, console->cpu.cycle);
    if (address == PAD_1 || address == PAD_2)
        return open_bus | read_pad(&console->pads, address - PAD_1);
    return open_bus;
}

// The CPU halts for 513 cycles, and one more if it must wait for a cycle in which DMA may read.
static void copy_page_to_oam(Emulator *emulator, uint8_t page) {
    Cpu *cpu = &emulator->console.cpu;
    uint8_t bytes[256];
    const uint8_t *source = &emulator->console.ram[(page << 8) % RAM_SIZE];
    if (page >= 0x20) {
        for (unsigned i = 0; i < sizeof bytes; i++)
            bytes[i] = emulator_peek(emulator, page << 8 | i);
        source = bytes;
    }
    ppu_catch_up(emulator, cpu->cycle * DOTS_PER_CYCLE);
    bool began_in_picture = ppu_is_rendering(&emulator->console.ppu);
    if (began_in_picture)
        bus_report(emulator, EVENT_OAM_WRITE, OAMDMA, page);
    cpu->early_poll = cpu->cycle;
    cpu->cycle += 514 - (cpu->cycle & 1);
    cpu->early_poll_end = cpu->cycle;
    ppu_copy_to_oam(emulator, source);
    if (!began_in_picture)
        bus_report(emulator, EVENT_OAM_WRITE, OAMDMA, page);
}

void bus_write(Emulator *emulator, uint16_t address, uint8_t value) {
    ConsoleState *console = &emulator->console;
    if (address < 0x4000) {
        ppu_write(emulator, PPUCTRL | (address & 7), value);
    } else if (address >= ROM_START) {
        cartridge_write(emulator, address, value);
    } else if (address >= WORK_RAM_START) {
        emulator_poke(emulator, address, value);
    } else if (address <= PAD_2) {
        bus_report(emulator, EVENT_REGISTER_WRITE, address, value);
        if (address == OAMDMA)
            copy_page_to_oam(emulator, value);
        else if (address == PAD_1)
            strobe_pads(&console->pads, value & 1);
        else
            apu_write(&console->apu, console->cpu.cycle, address, value);
        if (address == PAD_2)
            emulator->deadline = 0; // the time of the next IRQ has changed
    }
}

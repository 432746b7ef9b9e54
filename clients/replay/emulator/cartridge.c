// cartridge.c: reads an iNES file, and maps its banks as NROM, MMC1 or CNROM does.
#include "clients/replay/emulator/chips.h"

#include <stdlib.h>
#include <string.h>

enum { NROM = 0, MMC1 = 1, CNROM = 3 };
enum { HEADER_SIZE = 16, TRAINER_SIZE = 512, PRG_BANK = 0x4000, CHR_BANK = 0x2000 };
enum { MMC1_CONTROL, MMC1_CHR_0, MMC1_CHR_1, MMC1_PRG };
typedef enum { FIRST_ONLY, SECOND_ONLY, VERTICAL, HORIZONTAL, FOUR_SCREENS } Mirroring;

static const char *read_header(Cartridge *cartridge, const uint8_t *header) {
    bool is_nes2 = (header[7] & 0x0C) == 0x08;
    // Old tools signed their name over bytes 7 to 15.
    bool is_signed = !is_nes2 && (header[12] | header[13] | header[14] | header[15]);
    unsigned mapper = header[6] >> 4 | (is_signed ? 0 : header[7] & 0xF0) |
                      (is_nes2 ? (header[8] & 0x0F) << 8 : 0);
    if (mapper != NROM && mapper != MMC1 && mapper != CNROM)
        return "its mapper is not supported: the emulator has NROM (0), MMC1 (1) and CNROM (3)";
    if (is_nes2 && (header[12] & 1))
        return "it is for a PAL or Dendy console, and the emulator is NTSC";
    if (header[4] == 0)
        return "its header declares no PRG ROM";
    if (header[4] > (mapper == MMC1 ? 16 : 2) || (is_nes2 && header[9]))
        return "its header declares more ROM than its mapper can address";
    *cartridge = (Cartridge){.prg_size = header[4] * PRG_BANK,
                             .chr_size = header[5] * CHR_BANK,
                             .mapper = (uint8_t)mapper,
                             .vertical = header[6] & 1,
                             .four_screens = header[6] & 8};
    return NULL;
}

const char *cartridge_load(Cartridge *cartridge, const uint8_t *rom, size_t size) {
    if (size < 4 || memcmp(rom, "NES\x1A", 4) != 0)
        return "it is not an NES ROM: it does not start with an iNES header";
    if (size < HEADER_SIZE)
        return "it is truncated: it ends inside its header";
    const char *error = read_header(cartridge, rom);
    if (error)
        return error;
    size_t start = HEADER_SIZE + (rom[6] & 4 ? TRAINER_SIZE : 0);
    size_t total = (size_t)cartridge->prg_size + cartridge->chr_size;
    if (size < start + total)
        return "it is truncated: it is shorter than its header declares";
    cartridge->prg = malloc(total);
    if (!cartridge->prg)
        return "there is not enough memory for it";
    memcpy(cartridge->prg, rom + start, total);
    cartridge->chr = cartridge->chr_size ? cartridge->prg + cartridge->prg_size : NULL;
    return NULL;
}

void cartridge_refresh_window(Emulator *emulator) {
    for (size_t half = 0; half < 2; half++) {
        uint32_t offset = emulator->console.mapper.prg_offset[half];
        if (emulator->window_offset[half] != offset)
            memcpy(emulator->window + half * PRG_BANK, emulator->cartridge.prg + offset, PRG_BANK);
        emulator->window_offset[half] = offset;
    }
}

static void map_prg(Emulator *emulator, unsigned low_bank, unsigned high_bank) {
    Mapper *mapper = &emulator->console.mapper;
    mapper->prg_offset[0] = low_bank * PRG_BANK % emulator->cartridge.prg_size;
    mapper->prg_offset[1] = high_bank * PRG_BANK % emulator->cartridge.prg_size;
    cartridge_refresh_window(emulator);
}

// The banks are of 4 KiB.
static void map_chr(Emulator *emulator, unsigned low_bank, unsigned high_bank) {
    uint32_t size = emulator->cartridge.chr ? emulator->cartridge.chr_size : CHR_BANK;
    emulator->console.mapper.chr_offset[0] = low_bank * 0x1000 % size;
    emulator->console.mapper.chr_offset[1] = high_bank * 0x1000 % size;
}

static void mirror(Mapper *mapper, Mirroring mirroring) {
    static const uint8_t pages[][4] = {
        {0, 0, 0, 0}, {1, 1, 1, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}, {0, 1, 2, 3}};
    for (unsigned i = 0; i < 4; i++)
        mapper->nametable_offset[i] = pages[mirroring][i] * 0x400;
}

static void mmc1_map(Emulator *emulator) {
    const uint8_t *registers = emulator->console.mapper.registers;
    unsigned control = registers[MMC1_CONTROL], prg = registers[MMC1_PRG] & 15;
    mirror(&emulator->console.mapper, (Mirroring)(control & 3));
    if (!(control & 8))
        map_prg(emulator, prg & ~1U, prg | 1);
    else if (control & 4)
        map_prg(emulator, prg, emulator->cartridge.prg_size / PRG_BANK - 1);
    else
        map_prg(emulator, 0, prg);
    if (control & 16)
        map_chr(emulator, registers[MMC1_CHR_0], registers[MMC1_CHR_1]);
    else
        map_chr(emulator, registers[MMC1_CHR_0] & ~1U, registers[MMC1_CHR_0] | 1);
}

// Its registers are loaded a bit at a time. It misses the second of two writes in a row.
static void mmc1_write(Emulator *emulator, uint16_t address, uint8_t value) {
    Mapper *mapper = &emulator->console.mapper;
    bool missed = emulator->console.cpu.cycle == mapper->write_cycle + 1;
    mapper->write_cycle = emulator->console.cpu.cycle;
    if (value & 0x80) {
        mapper->registers[MMC1_CONTROL] |= 0x0C;
    } else {
        if (!missed)
            mapper->shift |= (value & 1) << mapper->shift_count++;
        if (mapper->shift_count < 5)
            return;
        mapper->registers[address >> 13 & 3] = mapper->shift;
    }
    mapper->shift = mapper->shift_count = 0;
    mmc1_map(emulator);
}

void cartridge_write(Emulator *emulator, uint16_t address, uint8_t value) {
    ppu_catch_up(emulator, emulator->console.cpu.cycle * DOTS_PER_CYCLE);
    if (emulator->cartridge.mapper == MMC1) {
        mmc1_write(emulator, address, value);
    } else if (emulator->cartridge.mapper == CNROM) {
        unsigned bank = value & emulator_peek(emulator, address); // the ROM drives the bus too
        map_chr(emulator, bank * 2, bank * 2 + 1);
    }
}

void cartridge_power_on(Emulator *emulator) {
    const Cartridge *cartridge = &emulator->cartridge;
    Mapper *mapper = &emulator->console.mapper;
    Mirroring mirroring = cartridge->vertical ? VERTICAL : HORIZONTAL;
    emulator->window_offset[0] = emulator->window_offset[1] = UINT32_MAX;
    mapper->registers[MMC1_CONTROL] = 0x0C | mirroring;
    mirror(mapper, cartridge->four_screens ? FOUR_SCREENS : mirroring);
    map_prg(emulator, 0, cartridge->prg_size / PRG_BANK - 1);
    map_chr(emulator, 0, 1);
}

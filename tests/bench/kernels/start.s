; Start-up code for the kernels' C twins. It reads the PPU's status just before and after the
; kernel, leaves the checksum at $0100 and turns the NMI on, as measure-kernel expects.
.export __STARTUP__: absolute = 1
.import _kernel
.importzp sp

.segment "HEADER"
    .byte "NES", $1A, 2, 0

.segment "STARTUP"
reset:
    sei
    ldx #$FF
    txs
    inx
    txa
clear:
.repeat 8, page
    sta page * $100, x
.endrepeat
    inx
    bne clear
    lda #$08
    sta sp + 1
    bit $2002
    jsr _kernel
    bit $2002
    sta $0100
    stx $0101
    lda #$80
    sta $2000
idle:
    jmp idle
ignore:
    rti

.segment "VECTORS"
    .word ignore, reset, ignore

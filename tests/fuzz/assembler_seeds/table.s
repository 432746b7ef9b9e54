lda @h,x
pha
lda @l,x
pha
rts
@l: .lobytes @a-1, @b-1
@h: .hibytes @a-1, @b-1
@a: jsr @b
sta $4014
rti
@b: lda (V),y
rts

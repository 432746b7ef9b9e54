ldx #4
.bound 4
@a: lda W,x
bmi @b
jsr R
.bound 2
: dey
bne :-
@b: dex
bne @a
sta $2001
rti

.repeat 3, I
.if I = 1 && Ten > 2
lda #<(T + 6 * I)
.elseif !I
.byte "ab", 1
.else
stx z:V,y
.endif
.endrepeat

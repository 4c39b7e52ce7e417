//go:build !race

#include "textflag.h"

// Frozen: see reference.go.
TEXT ·ReferenceV1(SB), NOSPLIT, $0-24
	MOVD word+0(FP), R0
	MOVD n+8(FP), R1
	MOVD think+16(FP), R2
	ORR $1, R2, R3
	MOVD $1, R5
	MOVBU github·com∕atomstress∕atomstress∕internal∕cpu·LSE(SB), R6
	PCALIGN $64
add:
	CBZ R6, exclusive
	LDADDALW R5, (R0), R4
added:
	CBZ R2, next
	MOVD R2, R4
multiply:
	MUL R3, R3
	SUB $1, R4
	CBNZ R4, multiply
next:
	SUB $1, R1
	CBNZ R1, add
	RET
exclusive:
	LDAXRW (R0), R4
	ADD R5, R4
	STLXRW R4, (R0), R7
	CBNZ R7, exclusive
	B added

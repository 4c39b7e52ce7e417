//go:build !race

#include "textflag.h"

// Frozen: see reference.go.
TEXT ·ReferenceV1(SB), NOSPLIT, $0-24
	MOVQ word+0(FP), BX
	MOVQ n+8(FP), CX
	MOVQ think+16(FP), DI
	MOVQ DI, DX
	ORQ $1, DX
	PCALIGN $64
add:
	MOVL $1, AX
	LOCK
	XADDL AX, (BX)
	TESTQ DI, DI
	JEQ next
	MOVQ DI, SI
multiply:
	IMULQ DX, DX
	DECQ SI
	JNE multiply
next:
	DECQ CX
	JNE add
	RET

#include "textflag.h"

// func Multiply(n int)
TEXT ·Multiply(SB), NOSPLIT, $8-8
	MOVQ n+0(FP), CX
	MOVQ product-8(SP), AX
	PCALIGN $16
loop:
	// The decrement fuses with the branch, and so keeps off the multiplier's port.
	IMULQ AX, AX
	DECQ  CX
	JGT   loop
	MOVQ AX, product-8(SP)
	RET

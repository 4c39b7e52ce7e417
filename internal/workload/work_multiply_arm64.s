#include "textflag.h"

// func Multiply(n int)
TEXT ·Multiply(SB), NOSPLIT, $8-8
	MOVD n+0(FP), R1
	MOVD product-8(SP), R0
	ORR  $1, R0
loop:
	MUL  R0, R0
	SUBS $1, R1
	BGT  loop
	MOVD R0, product-8(SP)
	RET

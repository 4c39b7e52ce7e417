//go:build !race

#include "textflag.h"

// A failed CMPXCHG puts the value that it saw in AX.

// ADD_UNLESS adds SI to the word at BX. It goes to refused, with the word in AX,
// if that has a bit of DI.
#define ADD_UNLESS \
	MOVL (BX), AX; \
again: \
	TESTL DI, AX; \
	JNE refused; \
	LEAL (AX)(SI*1), DX; \
	LOCK; \
	CMPXCHGL DX, (BX); \
	JNE again

TEXT ·Attempt(SB), NOSPLIT, $0-17
	MOVQ p+0(FP), BX
	MOVL unit+8(FP), SI
	MOVL conflicts+12(FP), DI
	ADD_UNLESS
	MOVB $1, added+16(FP)
	RET
refused:
	LOCK
	CMPXCHGL AX, (BX)
	JNE again
	MOVB $0, added+16(FP)
	RET

TEXT ·AttemptQuietly(SB), NOSPLIT, $0-17
	MOVQ p+0(FP), BX
	MOVL unit+8(FP), SI
	MOVL conflicts+12(FP), DI
	ADD_UNLESS
	MOVB $1, added+16(FP)
	RET
refused:
	MOVB $0, added+16(FP)
	RET

TEXT ·CompareExchange32(SB), NOSPLIT, $0-20
	MOVQ p+0(FP), BX
	MOVL old+8(FP), AX
	MOVL new+12(FP), CX
	LOCK
	CMPXCHGL CX, (BX)
	MOVL AX, seen+16(FP)
	RET

TEXT ·CompareExchange64(SB), NOSPLIT, $0-32
	MOVQ p+0(FP), BX
	MOVQ old+8(FP), AX
	MOVQ new+16(FP), CX
	LOCK
	CMPXCHGQ CX, (BX)
	MOVQ AX, seen+24(FP)
	RET

TEXT ·Store32(SB), NOSPLIT, $0-12
	MOVQ p+0(FP), BX
	MOVL v+8(FP), CX
	MOVL CX, (BX)
	RET

TEXT ·Store64(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), BX
	MOVQ v+8(FP), CX
	MOVQ CX, (BX)
	RET

//go:build !race

#include "textflag.h"

// SWAP stores R3 at the address in R0 if the word there holds R2. It leaves what
// it saw in R5, and the flags equal on success. Without LSE it ends in a fence,
// because an exclusive pair alone lets ordinary accesses on its two sides cross.
#define SWAP(CAS, LOAD, STORE, COMPARE) \
	MOVBU github·com∕atomstress∕atomstress∕internal∕cpu·LSE(SB), R4; \
	CBZ R4, exclusive; \
	MOVD R2, R5; \
	CAS R5, (R0), R3; \
	COMPARE R2, R5; \
	B swapped; \
exclusive: \
	LOAD (R0), R5; \
	COMPARE R2, R5; \
	BNE swapped; \
	STORE R3, (R0), R4; \
	CBNZ R4, exclusive; \
	DMB $0xb; \
swapped:

// ATTEMPT adds R1 to the word at R0 unless that has a bit of R6, and sets R7 if
// it did. A refusal goes on at the label given. The load is ordered as
// sync/atomic's, because a quiet refusal rests on it alone.
#define ATTEMPT(refusal) \
	LDARW (R0), R5; \
again: \
	MOVD R5, R2; \
	MOVD R5, R3; \
	TSTW R6, R2; \
	CSET EQ, R7; \
	BNE refusal; \
	ADDW R1, R3; \
try: \
	SWAP(CASALW, LDAXRW, STLXRW, CMPW); \
	BNE again; \
done:

TEXT ·Attempt(SB), NOSPLIT, $0-17
	MOVD p+0(FP), R0
	MOVWU unit+8(FP), R1
	MOVWU conflicts+12(FP), R6
	ATTEMPT(try)
	MOVB R7, added+16(FP)
	RET

TEXT ·AttemptQuietly(SB), NOSPLIT, $0-17
	MOVD p+0(FP), R0
	MOVWU unit+8(FP), R1
	MOVWU conflicts+12(FP), R6
	ATTEMPT(done)
	MOVB R7, added+16(FP)
	RET

TEXT ·CompareExchange32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU old+8(FP), R2
	MOVWU new+12(FP), R3
	SWAP(CASALW, LDAXRW, STLXRW, CMPW)
	MOVW R5, seen+16(FP)
	RET

TEXT ·CompareExchange64(SB), NOSPLIT, $0-32
	MOVD p+0(FP), R0
	MOVD old+8(FP), R2
	MOVD new+16(FP), R3
	SWAP(CASALD, LDAXR, STLXR, CMP)
	MOVD R5, seen+24(FP)
	RET

TEXT ·Store32(SB), NOSPLIT, $0-12
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	STLRW R1, (R0)
	RET

TEXT ·Store64(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	STLR R1, (R0)
	RET

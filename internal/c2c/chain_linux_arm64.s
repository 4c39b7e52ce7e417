#include "textflag.h"

#define TIMES4(step) step; step; step; step
#define TIMES32(step) TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step)

// A step works on the word at R0+R2, and leaves the next offset in R2. It takes
// the 1 that it writes from R3. One that needs the route advances R1 along it.
#define STEPS(step) \
	DSB $0xb; \
	ISB $0xf; \
	TIMES32(step); \
	DSB $0xb; \
	ISB $0xf; \
	MOVW R2, ret+16(FP); \
	RET

// WALK takes a step for processors with LSE, and one for those without.
#define WALK(single, exclusive) \
	MOVD block+0(FP), R0; \
	MOVD r+8(FP), R1; \
	MOVWU (R1), R2; \
	MOVD $1, R3; \
	MOVBU github·com∕atomstress∕atomstress∕internal∕cpu·LSE(SB), R4; \
	CBZ R4, without; \
	STEPS(single); \
without: \
	STEPS(exclusive)

#define ADDRESS ADD R0, R2, R4
#define LOAD MOVWU (R0)(R2), R2

// A store has no result, and retires before it has the line. So fences hold back
// the next step. It comes from the route, since a load of the line could be sent ahead.
#define STORE ADDRESS; MOVW R3, (R4); MOVWU.W 4(R1), R2; DSB $0xb; ISB $0xf

#define EXCHANGE ADDRESS; SWPALW R3, (R4), R2
#define FETCH_ADD ADDRESS; LDADDALW R3, (R4), R2
#define FETCH_OR ADDRESS; LDORALW R3, (R4), R2
#define CAS ADDRESS; MOVWU.W 4(R1), R2; CASALW R2, (R4), R3
#define FAILED_CAS ADDRESS; MOVD R3, R2; CASALW R2, (R4), R3
#define LOAD_CAS ADDRESS; MOVWU (R4), R2; CASALW R2, (R4), R3

// The exclusive load has the next offset before the store has the line. Adding the
// store's status, which is zero, makes the next step wait for it.
#define EXCHANGE_X ADDRESS; LDAXRW (R4), R2; STLXRW R3, (R4), R6; CBNZ R6, -2(PC); ADD R6, R2
#define FETCH_ADD_X ADDRESS; LDAXRW (R4), R2; ADDW R3, R2, R5; STLXRW R5, (R4), R6; CBNZ R6, -3(PC); ADD R6, R2
#define FETCH_OR_X ADDRESS; LDAXRW (R4), R2; ORRW R3, R2, R5; STLXRW R5, (R4), R6; CBNZ R6, -3(PC); ADD R6, R2
#define SWAP_X LDAXRW (R4), R2; CMPW R5, R2; BNE 4(PC); STLXRW R3, (R4), R6; CBNZ R6, -4(PC); ADD R6, R2
#define CAS_X ADDRESS; MOVWU.W 4(R1), R5; SWAP_X
#define FAILED_CAS_X ADDRESS; MOVD R3, R5; SWAP_X
#define LOAD_CAS_X ADDRESS; MOVWU (R4), R5; SWAP_X
#define NOTHING

TEXT ·walkLoad(SB), NOSPLIT, $0-20
	WALK(LOAD, LOAD)

TEXT ·walkStore(SB), NOSPLIT, $0-20
	WALK(STORE, STORE)

TEXT ·walkExchange(SB), NOSPLIT, $0-20
	WALK(EXCHANGE, EXCHANGE_X)

TEXT ·walkAdd(SB), NOSPLIT, $0-20
	WALK(FETCH_ADD, FETCH_ADD_X)

TEXT ·walkOr(SB), NOSPLIT, $0-20
	WALK(FETCH_OR, FETCH_OR_X)

TEXT ·walkCAS(SB), NOSPLIT, $0-20
	WALK(CAS, CAS_X)

TEXT ·walkFailedCAS(SB), NOSPLIT, $0-20
	WALK(FAILED_CAS, FAILED_CAS_X)

TEXT ·walkLoadCAS(SB), NOSPLIT, $0-20
	WALK(LOAD_CAS, LOAD_CAS_X)

TEXT ·walkNothing(SB), NOSPLIT, $0-20
	WALK(NOTHING, NOTHING)

TEXT ·flush(SB), NOSPLIT, $0-8
	MOVD word+0(FP), R0
	DC CIVAC, R0
	RET

TEXT ·fence(SB), NOSPLIT, $0-0
	DSB $0xf
	RET

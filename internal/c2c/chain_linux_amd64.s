#include "textflag.h"

#define TIMES4(step) step; step; step; step
#define TIMES32(step) TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step); TIMES4(step)

// A step works on the word at DI+BX, and leaves the next offset in BX. It takes
// the 1 that it writes from CX. One that needs the route advances SI along it.
#define WALK(step) \
	MOVQ block+0(FP), DI; \
	MOVQ r+8(FP), SI; \
	MOVL (SI), BX; \
	MOVL $1, CX; \
	LFENCE; \
	TIMES32(step); \
	LFENCE; \
	MOVL BX, ret+16(FP); \
	RET

#define LOAD MOVL (DI)(BX*1), BX

// A store has no result, and retires before it has the line. So fences hold back
// the next step. It comes from the route, since a load of the line could be sent ahead.
#define STORE MOVL CX, (DI)(BX*1); ADDQ $4, SI; MOVL (SI), BX; MFENCE; LFENCE

#define EXCHANGE MOVL CX, AX; XCHGL AX, (DI)(BX*1); MOVL AX, BX
#define ADD MOVL CX, AX; LOCK; XADDL AX, (DI)(BX*1); MOVL AX, BX

// LOCK OR gives only flags. The result is never zero, but the processor must wait to know.
#define OR ADDQ $4, SI; MOVL (SI), AX; LOCK; ORL CX, (DI)(BX*1); CMOVLNE AX, BX

#define SWAP LOCK; CMPXCHGL CX, (DI)(BX*1); MOVL AX, BX
#define CAS ADDQ $4, SI; MOVL (SI), AX; SWAP
#define FAILED_CAS MOVL CX, AX; SWAP
#define LOAD_CAS MOVL (DI)(BX*1), AX; SWAP
#define NOTHING

TEXT ·walkLoad(SB), NOSPLIT, $0-20
	WALK(LOAD)

TEXT ·walkStore(SB), NOSPLIT, $0-20
	WALK(STORE)

TEXT ·walkExchange(SB), NOSPLIT, $0-20
	WALK(EXCHANGE)

TEXT ·walkAdd(SB), NOSPLIT, $0-20
	WALK(ADD)

TEXT ·walkOr(SB), NOSPLIT, $0-20
	WALK(OR)

TEXT ·walkCAS(SB), NOSPLIT, $0-20
	WALK(CAS)

TEXT ·walkFailedCAS(SB), NOSPLIT, $0-20
	WALK(FAILED_CAS)

TEXT ·walkLoadCAS(SB), NOSPLIT, $0-20
	WALK(LOAD_CAS)

TEXT ·walkNothing(SB), NOSPLIT, $0-20
	WALK(NOTHING)

TEXT ·flush(SB), NOSPLIT, $0-8
	MOVQ word+0(FP), AX
	CLFLUSH (AX)
	RET

TEXT ·fence(SB), NOSPLIT, $0-0
	MFENCE
	RET

//go:build !race

#include "go_asm.h"
#include "textflag.h"

// The macros take the word's address in R0 and the operand in R1, and leave the
// old value in R2. Each holds an LSE form and a load/store-exclusive form.

#define WITHOUT_LSE(label) \
	MOVBU github·com∕atomstress∕atomstress∕internal∕cpu·LSE(SB), R4; \
	CBZ R4, label

// An exclusive pair alone lets ordinary accesses on its two sides cross.
#define FENCE DMB $0xb

// REPLACE is the OP of an exchange.
#define REPLACE(operand, old, new) MOVD operand, new
#define SET(operand, old, new) ORR operand, old, new
#define KEEP(operand, old, new) AND operand, old, new
#define SUM(operand, old, new) ADD operand, old, new

// The swaps store R3 if the word holds R2. They leave what they saw in R5, and
// the flags equal on success.

#define CAS_LSE32 \
	MOVD R2, R5; \
	CASALW R5, (R0), R3; \
	CMPW R2, R5

#define CAS_EXCLUSIVE32 \
	LDAXRW (R0), R5; \
	CMPW R2, R5; \
	BNE 4(PC); \
	STLXRW R3, (R0), R4; \
	CBNZ R4, -4(PC); \
	FENCE

#define CAS_LSE64 \
	MOVD R2, R5; \
	CASALD R5, (R0), R3; \
	CMP R2, R5

#define CAS_EXCLUSIVE64 \
	LDAXR (R0), R5; \
	CMP R2, R5; \
	BNE 4(PC); \
	STLXR R3, (R0), R4; \
	CBNZ R4, -4(PC); \
	FENCE

#define REREAD_LOOP(LOAD, OP, CAS, again, wait) \
again: \
	LOAD (R0), R2; \
	OP(R1, R2, R3); \
	CAS; \
	BNE again

#define HOISTED_LOOP(LOAD, OP, CAS, again, wait) \
	LOAD (R0), R2; \
again: \
	OP(R1, R2, R3); \
	CAS; \
	MOVD R5, R2; \
	BNE again

#define BACKOFF_LOOP(LOAD, OP, CAS, again, wait) \
	MOVD $1, R6; \
	LOAD (R0), R2; \
again: \
	OP(R1, R2, R3); \
	CAS; \
	BEQ done; \
	MOVD R5, R2; \
	MOVD R6, R7; \
wait: \
	ISB $15; \
	SUB $1, R7; \
	CBNZ R7, wait; \
	CMP $const_maxPauses, R6; \
	BHS again; \
	LSL $1, R6; \
	B again

#define RETRY32(LOOP, OP) \
	WITHOUT_LSE(exclusive); \
	LOOP(MOVWU, OP, CAS_LSE32, again, wait); \
	B done; \
exclusive: \
	LOOP(MOVWU, OP, CAS_EXCLUSIVE32, againExclusive, waitExclusive); \
done:

#define RETRY64(LOOP, OP) \
	WITHOUT_LSE(exclusive); \
	LOOP(MOVD, OP, CAS_LSE64, again, wait); \
	B done; \
exclusive: \
	LOOP(MOVD, OP, CAS_EXCLUSIVE64, againExclusive, waitExclusive); \
done:

// DIRECT is the operation without a compare-and-swap. LSE has no and, only a
// clear, so PREPARE is MVN for that and otherwise MOVD.
#define DIRECT32(PREPARE, INSTRUCTION, OP) \
	WITHOUT_LSE(exclusive); \
	PREPARE R1, R3; \
	INSTRUCTION R3, (R0), R2; \
	B done; \
exclusive: \
	LDAXRW (R0), R2; \
	OP(R1, R2, R3); \
	STLXRW R3, (R0), R4; \
	CBNZ R4, exclusive; \
	FENCE; \
done:

#define DIRECT64(PREPARE, INSTRUCTION, OP) \
	WITHOUT_LSE(exclusive); \
	PREPARE R1, R3; \
	INSTRUCTION R3, (R0), R2; \
	B done; \
exclusive: \
	LDAXR (R0), R2; \
	OP(R1, R2, R3); \
	STLXR R3, (R0), R4; \
	CBNZ R4, exclusive; \
	FENCE; \
done:

TEXT ·pause(SB), NOSPLIT, $0-0
	ISB $15
	RET

TEXT ·rereadOr32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(REREAD_LOOP, SET)
	MOVW R2, old+16(FP)
	RET

TEXT ·rereadAnd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(REREAD_LOOP, KEEP)
	MOVW R2, old+16(FP)
	RET

TEXT ·rereadAdd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(REREAD_LOOP, SUM)
	MOVW R2, old+16(FP)
	RET

TEXT ·rereadExchange32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(REREAD_LOOP, REPLACE)
	MOVW R2, old+16(FP)
	RET

TEXT ·hoistedOr32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(HOISTED_LOOP, SET)
	MOVW R2, old+16(FP)
	RET

TEXT ·hoistedAnd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(HOISTED_LOOP, KEEP)
	MOVW R2, old+16(FP)
	RET

TEXT ·hoistedAdd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(HOISTED_LOOP, SUM)
	MOVW R2, old+16(FP)
	RET

TEXT ·hoistedExchange32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(HOISTED_LOOP, REPLACE)
	MOVW R2, old+16(FP)
	RET

TEXT ·backoffOr32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(BACKOFF_LOOP, SET)
	MOVW R2, old+16(FP)
	RET

TEXT ·backoffAnd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(BACKOFF_LOOP, KEEP)
	MOVW R2, old+16(FP)
	RET

TEXT ·backoffAdd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(BACKOFF_LOOP, SUM)
	MOVW R2, old+16(FP)
	RET

TEXT ·backoffExchange32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	RETRY32(BACKOFF_LOOP, REPLACE)
	MOVW R2, old+16(FP)
	RET

TEXT ·directFetchOr32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	DIRECT32(MOVD, LDORALW, SET)
	MOVW R2, old+16(FP)
	RET

TEXT ·directFetchAnd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	DIRECT32(MVN, LDCLRALW, KEEP)
	MOVW R2, old+16(FP)
	RET

TEXT ·directFetchAdd32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	DIRECT32(MOVD, LDADDALW, SUM)
	MOVW R2, old+16(FP)
	RET

TEXT ·directExchange32(SB), NOSPLIT, $0-20
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	DIRECT32(MOVD, SWPALW, REPLACE)
	MOVW R2, old+16(FP)
	RET

TEXT ·directOr32(SB), NOSPLIT, $0-12
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	DIRECT32(MOVD, LDORALW, SET)
	RET

TEXT ·directAnd32(SB), NOSPLIT, $0-12
	MOVD p+0(FP), R0
	MOVWU v+8(FP), R1
	DIRECT32(MVN, LDCLRALW, KEEP)
	RET

TEXT ·directTestAndSet32(SB), NOSPLIT, $0-17
	MOVD p+0(FP), R0
	MOVWU bit+8(FP), R2
	MOVD $1, R1
	LSL R2, R1
	DIRECT32(MOVD, LDORALW, SET)
	TST R1, R2
	CSET NE, R2
	MOVB R2, wasSet+16(FP)
	RET

TEXT ·rereadOr64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(REREAD_LOOP, SET)
	MOVD R2, old+16(FP)
	RET

TEXT ·rereadAnd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(REREAD_LOOP, KEEP)
	MOVD R2, old+16(FP)
	RET

TEXT ·rereadAdd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(REREAD_LOOP, SUM)
	MOVD R2, old+16(FP)
	RET

TEXT ·rereadExchange64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(REREAD_LOOP, REPLACE)
	MOVD R2, old+16(FP)
	RET

TEXT ·hoistedOr64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(HOISTED_LOOP, SET)
	MOVD R2, old+16(FP)
	RET

TEXT ·hoistedAnd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(HOISTED_LOOP, KEEP)
	MOVD R2, old+16(FP)
	RET

TEXT ·hoistedAdd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(HOISTED_LOOP, SUM)
	MOVD R2, old+16(FP)
	RET

TEXT ·hoistedExchange64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(HOISTED_LOOP, REPLACE)
	MOVD R2, old+16(FP)
	RET

TEXT ·backoffOr64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(BACKOFF_LOOP, SET)
	MOVD R2, old+16(FP)
	RET

TEXT ·backoffAnd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(BACKOFF_LOOP, KEEP)
	MOVD R2, old+16(FP)
	RET

TEXT ·backoffAdd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(BACKOFF_LOOP, SUM)
	MOVD R2, old+16(FP)
	RET

TEXT ·backoffExchange64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	RETRY64(BACKOFF_LOOP, REPLACE)
	MOVD R2, old+16(FP)
	RET

TEXT ·directFetchOr64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	DIRECT64(MOVD, LDORALD, SET)
	MOVD R2, old+16(FP)
	RET

TEXT ·directFetchAnd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	DIRECT64(MVN, LDCLRALD, KEEP)
	MOVD R2, old+16(FP)
	RET

TEXT ·directFetchAdd64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	DIRECT64(MOVD, LDADDALD, SUM)
	MOVD R2, old+16(FP)
	RET

TEXT ·directExchange64(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	DIRECT64(MOVD, SWPALD, REPLACE)
	MOVD R2, old+16(FP)
	RET

TEXT ·directOr64(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	DIRECT64(MOVD, LDORALD, SET)
	RET

TEXT ·directAnd64(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD v+8(FP), R1
	DIRECT64(MVN, LDCLRALD, KEEP)
	RET

TEXT ·directTestAndSet64(SB), NOSPLIT, $0-17
	MOVD p+0(FP), R0
	MOVD bit+8(FP), R2
	MOVD $1, R1
	LSL R2, R1
	DIRECT64(MOVD, LDORALD, SET)
	TST R1, R2
	CSET NE, R2
	MOVB R2, wasSet+16(FP)
	RET

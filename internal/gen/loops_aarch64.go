package main

import (
	"fmt"

	"github.com/atomstress/atomstress/internal/cpu"
)

// Registers:
//
//	R14 state   R0 word       R1 operand    R8 the bit's number, or the stride
//	R9 n        R10 think     R11 product   R12, R13 tallies
//	R2 old      R3 new        R5 seen       R4, R6 scratch
func writeARM64(s *assembly, l loop) {
	toggles := l.steps[0].op == "or"
	s.emit("MOVD s+0(FP), R14; MOVD n+8(FP), R9; MOVD State_word(R14), R0; MOVD State_operand(R14), R1")
	s.emit("MOVD State_think(R14), R10; MOVD State_product(R14), R11")
	if toggles {
		s.emit("MOVD State_bit(R14), R8; MOVD State_orsFound(R14), R12; MOVD State_andsFound(R14), R13")
	} else {
		s.emit("MOVD $const_valueStride, R8; MOVD State_sum(R14), R12")
	}
	s.emit("MOVBU github·com∕atomstress∕atomstress∕internal∕cpu·LSE(SB), R4; CBZ R4, exclusive")
	repeatARM64(s, l, "LSE")
	s.emit("B done; exclusive:")
	repeatARM64(s, l, "Exclusive")
	s.emit("done:")
	if toggles {
		s.emit("MOVD R12, State_orsFound(R14); MOVD R13, State_andsFound(R14)")
	} else {
		s.emit("MOVD R12, State_sum(R14); MOVD R1, State_operand(R14)")
	}
	s.emit("MOVD R11, State_product(R14); RET")
}

// repeatARM64 writes the loop in one form, LSE or Exclusive.
func repeatARM64(s *assembly, l loop, form string) {
	for phase := 1; phase < len(l.steps); phase++ {
		s.emit("MOVBU State_phase(R14), R4; CMP $%d, R4; BEQ %s%s", phase, l.steps[phase].label, form)
	}
	s.emit("PCALIGN $64")
	for i, st := range l.steps {
		st.label += form
		s.emit("%s:", st.label)
		operateARM64(s, st, form == "LSE")
		tallyARM64(s, st)
		s.emit("CBZ R10, %[1]sNext; MOVD R10, R4", st.label)
		s.emit("%[1]sThink:; MUL R11, R11; SUB $1, R4; CBNZ R4, %[1]sThink; %[1]sNext:; SUB $1, R9", st.label)
		if i < len(l.steps)-1 {
			s.emit("CBZ R9, done")
		}
	}
	s.emit("CBNZ R9, %s%s", l.steps[0].label, form)
}

// operateARM64 leaves the old word in R2.
func operateARM64(s *assembly, st step, lse bool) {
	load, size, lseSize := "MOVD (R0), R2", "", "D"
	if st.width == 32 {
		load, size, lseSize = "MOVWU (R0), R2", "W", "W"
	}
	combine := map[string]string{"or": "ORR R1, R2, R3", "and": "BIC R1, R2, R3", "add": "ADD R1, R2, R3", "exchange": "MOVD R1, R3"}[st.op]
	// try leaves what it saw in R5, and the flags equal on success.
	try := fmt.Sprintf("%s; LDAXR%[2]s (R0), R5; CMP%[2]s R2, R5; BNE 4(PC); STLXR%[2]s R3, (R0), R4; CBNZ R4, -4(PC); DMB $0xb", combine, size)
	direct := fmt.Sprintf("LDAXR%[1]s (R0), R2; %[2]s; STLXR%[1]s R3, (R0), R4; CBNZ R4, %[3]s; DMB $0xb", size, combine, st.label)
	if lse {
		try = fmt.Sprintf("%s; MOVD R2, R5; CASAL%s R5, (R0), R3; CMP%s R2, R5", combine, lseSize, size)
		op := map[string]string{"or": "LDOR", "and": "LDCLR", "add": "LDADD", "exchange": "SWP"}[st.op]
		direct = fmt.Sprintf("%sAL%s R1, (R0), R2", op, lseSize)
	}
	switch st.method {
	case "Reread":
		s.emit("%s; %s; BNE %s", load, try, st.label)
	case "Hoisted":
		s.emit("%s; %[3]sRetry:; %[2]s; MOVD R5, R2; BNE %[3]sRetry", load, try, st.label)
	case "Backoff":
		s.emit("%s; MOVD $1, R6; %[3]sRetry:; %[2]s; BEQ %[3]sWon; MOVD R5, R2", load, try, st.label)
		s.emit("MOVD R6, R4; %[1]sWait:; ISB $15; SUB $1, R4; CBNZ R4, %[1]sWait", st.label)
		s.emit("CMP $%[2]d, R6; BHS %[1]sRetry; LSL $1, R6; B %[1]sRetry; %[1]sWon:", st.label, cpu.MaxPauses)
	case "Fetch", "Test", "Blind":
		s.emit("%s", direct)
	default:
		panic("operateARM64 has no assembly for the method " + st.method)
	}
}

func tallyARM64(s *assembly, st step) {
	switch {
	case st.method == "Blind":
	case st.op == "add":
		s.emit("ADD R2, R12")
	case st.op == "exchange":
		s.emit("ADD R2, R12; ADD R8, R1")
	default:
		s.emit("LSR R8, R2; AND $1, R2; ADD R2, %s", map[string]string{"or": "R12", "and": "R13"}[st.op])
	}
}

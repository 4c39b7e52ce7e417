package main

import "github.com/atomstress/atomstress/internal/cpu"

// Registers:
//
//	DI state    BX word       CX operand    R8 its complement
//	R9 n        R10 think     R11 product   R12, R13 tallies
//	AX old      DX new, or the bit's number SI scratch
func writeAMD64(s *assembly, l loop) {
	s.emit("MOVQ s+0(FP), DI; MOVQ n+8(FP), R9; MOVQ State_word(DI), BX; MOVQ State_operand(DI), CX")
	s.emit("MOVQ State_think(DI), R10; MOVQ State_product(DI), R11; XORL R12, R12; XORL R13, R13")
	toggles := l.steps[0].op == "or"
	if toggles {
		s.emit("MOVQ State_bit(DI), DX; MOVQ CX, R8; NOTQ R8")
	}
	// The loop comes twice, because even the test for think time costs 3%.
	s.emit("TESTQ R10, R10; JNE thinking")
	loopAMD64(s, l, false)
	s.emit("JMP done; thinking:")
	loopAMD64(s, l, true)
	if s.emit("done:"); toggles {
		s.emit("ADDQ R12, State_orsFound(DI); ADDQ R13, State_andsFound(DI)")
	} else {
		s.emit("ADDQ R12, State_sum(DI); MOVQ CX, State_operand(DI)")
	}
	s.emit("MOVQ R11, State_product(DI); RET")
}

func loopAMD64(s *assembly, l loop, thinks bool) {
	suffix := ""
	if thinks {
		suffix = "Slowly"
	}
	for phase := 1; phase < len(l.steps); phase++ {
		s.emit("CMPB State_phase(DI), $%d; JEQ %s%s", phase, l.steps[phase].label, suffix)
	}
	s.emit("PCALIGN $64")
	for i, st := range l.steps {
		st.label += suffix
		s.emit("%s:", st.label)
		operateAMD64(s, st)
		tallyAMD64(s, st)
		if thinks {
			s.emit("MOVQ R10, SI; %[1]sThink:; IMULQ R11, R11; DECQ SI; JNE %[1]sThink", st.label)
		}
		if s.emit("DECQ R9"); i < len(l.steps)-1 {
			s.emit("JEQ done")
		}
	}
	s.emit("JNE %s%s", l.steps[0].label, suffix)
}

// operateAMD64 leaves the old word in AX, or under Test its bit in the carry.
func operateAMD64(s *assembly, st step) {
	size := map[int]string{32: "L", 64: "Q"}[st.width]
	op := map[string]string{"or": "OR", "and": "AND", "add": "ADD", "exchange": "MOV"}[st.op] + size
	operand := "CX"
	if st.op == "and" {
		operand = "R8"
	}
	load := func() { s.emit("MOV%s (BX), AX", size) }
	try := func() { s.emit("MOV%[1]s AX, DX; %[2]s %[3]s, DX; LOCK; CMPXCHG%[1]s DX, (BX)", size, op, operand) }
	switch st.method {
	case "Reread":
		load()
		try()
		s.emit("JNE %s", st.label)
	case "Hoisted":
		load()
		s.emit("%sRetry:", st.label)
		try()
		s.emit("JNE %sRetry", st.label)
	case "Backoff":
		load()
		s.emit("MOVL $1, SI; %sRetry:", st.label)
		try()
		s.emit("JEQ %[1]sWon; MOVL SI, DX; %[1]sWait:; PAUSE; DECL DX; JNE %[1]sWait", st.label)
		s.emit("CMPL SI, $%[2]d; JCC %[1]sRetry; ADDL SI, SI; JMP %[1]sRetry; %[1]sWon:", st.label, cpu.MaxPauses)
	case "Blind":
		s.emit("LOCK; %s %s, (BX)", op, operand)
	case "Test":
		s.emit("LOCK; %s%s DX, (BX)", map[string]string{"or": "BTS", "and": "BTR"}[st.op], size)
	case "Fetch":
		s.emit("MOVQ CX, AX; %s%s AX, (BX)", map[string]string{"add": "LOCK; XADD", "exchange": "XCHG"}[st.op], size)
	default:
		panic("operateAMD64 has no assembly for the method " + st.method)
	}
}

func tallyAMD64(s *assembly, st step) {
	switch {
	case st.method == "Blind":
	case st.op == "add":
		s.emit("ADDQ AX, R12")
	case st.op == "exchange":
		s.emit("ADDQ AX, R12; ADDQ $const_valueStride, CX")
	default:
		if st.method != "Test" {
			s.emit("ANDQ CX, AX; NEGQ AX") // Carries if the bit was set.
		}
		s.emit("ADCQ $0, %s", map[string]string{"or": "R12", "and": "R13"}[st.op])
	}
}

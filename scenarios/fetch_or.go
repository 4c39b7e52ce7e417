package scenarios

import "github.com/atomstress/atomstress/internal/loops"

// toggleBlind holds for fetch-or and fetch-and, which mirror each other.
const toggleBlind = "With result=used, wrong results that cancel out in a bit's tallies. " +
	"With result=bit, most faults in the ignored operation or on a shared bit. With result=ignored, all but a wrong final word."

func init() {
	register(tightScenario(loops.Or,
		"Set a bit by two fetch-ors, then clear it by two fetch-ands; each counts as one operation", toggleBlind))
}

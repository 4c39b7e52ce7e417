package scenarios

import "github.com/atomstress/atomstress/internal/loops"

func init() {
	register(tightScenario(loops.And,
		"Clear a bit by two fetch-ands, then set it by two fetch-ors; each counts as one operation", toggleBlind))
}

package scenarios

import "github.com/atomstress/atomstress/internal/workload"

func init() {
	register(Scenario{
		Name:    "coldpath",
		Purpose: "More than 64 KB of hot code, strewn with checks that never fire",
		Blind:   "faults in the error paths, which never run",
		Unit:    "passes",
		Variants: []Variant{
			coldpathVariant("in-place", "format and return each error where it is found", workload.ColdInPlace),
			coldpathVariant("helper", "format errors in a function that is never inlined", workload.ColdHelper),
			coldpathVariant("panic", "format in place, in a branch that panics", workload.ColdPanic),
			coldpathVariant("unchecked", "no checks at all", workload.ColdUnchecked),
		},
		Yardstick: soloReference,
		Workers:   "1",
	})
}

func coldpathVariant(name, purpose string, program workload.ColdPath) Variant {
	return Variant{Name: name, Purpose: purpose, Build: func(e *Env) Workload {
		return soloWorkload(e, func(r *workload.ColdRunner) { r.Init(program) })
	}}
}

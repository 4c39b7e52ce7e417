package scenarios

import "github.com/atomstress/atomstress/internal/workload"

type lookupOption = option[func() *workload.LookupIDs]

var lookupIDs = choiceParam("ids", "every id in order, ids at random, or ids that are not there",
	lookupOption{"ascending", workload.AscendingIDs}, lookupOption{"random", workload.RandomIDs}, lookupOption{"missing", workload.MissingIDs})

func init() {
	register(Scenario{
		Name:    "lookup",
		Purpose: "Find one of 2,765 built-in functions by its id",
		Blind:   "wrong entries whose ids add up to the right sum",
		Unit:    "lookups",
		Params:  []Param{lookupIDs.Param},
		Variants: []Variant{
			lookupVariant("binary-search", "about 12 probes of the sorted table", workload.LookupBySearch),
			lookupVariant("hash", "Robin Hood hashing into 4,096 slots", workload.LookupByHash),
			lookupVariant("index", "an array of 10,000 positions", workload.LookupByIndex),
		},
		Yardstick: soloReference,
		Workers:   "1",
	})
}

func lookupVariant(name, purpose string, find workload.LookupMethod) Variant {
	return Variant{Name: name, Purpose: purpose, Build: func(e *Env) Workload {
		sequence := lookupIDs.in(e)()
		return soloWorkload(e, func(r *workload.LookupRunner) { r.Init(find, sequence) })
	}}
}

package scenarios

import (
	"fmt"

	"github.com/atomstress/atomstress/internal/loops"
)

// xaddReference is frozen: a change to what it does needs a new name. It follows
// the parameters words and think of a scenario that has them.
var xaddReference = Variant{
	Name:    "xadd-v1",
	Purpose: "a frozen loop of 32-bit fetch-adds",
	Build:   buildXaddReference,
}

func buildXaddReference(e *Env) Workload {
	think, apart := referenceWork(e, "think"), e.Params["words"]
	words := make([]*uint32, 1)
	if apart == "adjacent" || apart == "private" {
		words = make([]*uint32, e.Workers)
	}
	if apart != "private" {
		packed := SharedSlice[uint32](e, len(words))
		for i := range packed {
			words[i] = &packed[i]
		}
	}
	return Workload{
		Start: func(w *Worker) Batch {
			if apart == "private" {
				words[w.ID] = Private[uint32](w)
			}
			word := words[w.ID%len(words)]
			return func(n int) {
				if n > 0 {
					loops.ReferenceV1(word, n, think)
				}
			}
		},
		Check: func(ops uint64) error {
			var sum uint32
			for _, word := range words {
				sum += *word
			}
			if sum != uint32(ops) {
				return fmt.Errorf("A1: the counters hold %d after %d additions of one", sum, ops)
			}
			return nil
		},
	}
}

package model

import (
	"github.com/atomstress/atomstress/internal/verify/program"
	"github.com/atomstress/atomstress/lwlock"
)

// addProposals adds the cases of the changes that have been proposed to PostgreSQL.
func addProposals(add func(program.Setup, ...string)) {
	// Workers 0 and 2 read through the first sub-lock, and worker 1 through the second.
	add(program.Setup{Strategy: "tuned"}, "splitx,splitx", "splitx,splits", "splits,splitx", "splits,splits,splitx")

	futex := program.Setup{Strategy: "tuned", Config: lwlock.Config{SleepOnList: true}}
	add(futex, "x,x", "x,s", "x,waitx", "publish,var", "announce,listen", "x,x,x")
	futex.Strategy = "hoisted"
	add(futex, "x,s")

	add(program.Setup{Strategy: "hoisted", Buffers: 2, Resident: 2, Pages: 4, ClockBatch: 3}, "read2,read3,add")
	add(program.Setup{Strategy: "tuned", Combined: true, Config: master, Buffers: 2, Resident: 2, Pages: 4, ClockBatch: 3}, "read2,read3,add")
}

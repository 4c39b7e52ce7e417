package scenarios

import (
	"strconv"
	"time"

	"github.com/atomstress/atomstress/internal/workload"
)

// A reference workload steadies the figures of other workloads, so an edit to those must
// not move it. The reference workload files therefore use nothing of the scenarios, not
// even their parameters' declarations.
//
// A user's scenario may lack a parameter that a reference workload follows, or mean
// something else by its name. Then the reference workload takes zero.

func referenceInt(e *Env, name string) int {
	n, _ := strconv.Atoi(e.Params[name])
	return n
}

func referenceWork(e *Env, name string) int {
	d, _ := time.ParseDuration(e.Params[name])
	return workload.Units(d, e.Calibration)
}

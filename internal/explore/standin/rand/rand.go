// Package rand stands in for the top-level functions of math/rand.
package rand

import (
	"math/rand"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

type source struct{ sched.Source }

func (s source) Int63() int64 { return int64(s.Uint64() >> 1) }
func (source) Seed(int64)     {}

// shared has no state of its own, so long as Read is not used.
var shared = rand.New(source{})

var (
	ExpFloat64, Float32, Float64, NormFloat64 = shared.ExpFloat64, shared.Float32, shared.Float64, shared.NormFloat64
	Int, Int31, Int63, Uint32, Uint64         = shared.Int, shared.Int31, shared.Int63, shared.Uint32, shared.Uint64
	Intn, Int31n, Int63n, Perm, Shuffle       = shared.Intn, shared.Int31n, shared.Int63n, shared.Perm, shared.Shuffle
)

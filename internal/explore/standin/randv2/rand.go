// Package randv2 stands in for the top-level functions of math/rand/v2.
package randv2

import (
	"math/rand/v2"

	"github.com/atomstress/atomstress/internal/explore/sched"
)

// shared has no state of its own.
var shared = rand.New(sched.Source{})

var (
	ExpFloat64, Float32, Float64, NormFloat64 = shared.ExpFloat64, shared.Float32, shared.Float64, shared.NormFloat64
	Int, Int32, Int64, Uint, Uint32, Uint64   = shared.Int, shared.Int32, shared.Int64, shared.Uint, shared.Uint32, shared.Uint64
	IntN, Int32N, Int64N, Perm, Shuffle       = shared.IntN, shared.Int32N, shared.Int64N, shared.Perm, shared.Shuffle
	UintN, Uint32N, Uint64N                   = shared.UintN, shared.Uint32N, shared.Uint64N
)

func N[I ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](n I) I {
	if n <= 0 {
		panic("invalid argument to N")
	}
	return I(shared.Uint64N(uint64(n)))
}

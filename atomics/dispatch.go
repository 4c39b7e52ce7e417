//go:build (amd64 || arm64) && !race

package atomics

import "unsafe"

// Assembly reports whether the strategies are the instructions they describe.
// It is false under the race detector and on platforms other than amd64 and
// arm64, where they are portable Go and every loop reads again.
const Assembly = true

// Each instantiation of these functions folds to one call of one leaf. Keeping
// that depth the same for all strategies is what makes them comparable.

//go:noinline
func fetchOr[S Strategy, W Word](p *W, v W) W {
	var s S
	if len(s) == spinlock {
		return emulatedUpdate(p, ^W(0), v)
	}
	if unsafe.Sizeof(v) == 4 {
		switch len(s) {
		case reread:
			return W(rereadOr32(as32(p), uint32(v)))
		case intrinsic:
			return W(intrinsicFetchOr32(as32(p), uint32(v)))
		case tuned:
			return W(bestFetchOr32(as32(p), uint32(v)))
		case backoff:
			return W(backoffOr32(as32(p), uint32(v)))
		default:
			return W(hoistedOr32(as32(p), uint32(v)))
		}
	}
	switch len(s) {
	case reread:
		return W(rereadOr64(as64(p), uint64(v)))
	case intrinsic:
		return W(intrinsicFetchOr64(as64(p), uint64(v)))
	case tuned:
		return W(bestFetchOr64(as64(p), uint64(v)))
	case backoff:
		return W(backoffOr64(as64(p), uint64(v)))
	default:
		return W(hoistedOr64(as64(p), uint64(v)))
	}
}

//go:noinline
func fetchAnd[S Strategy, W Word](p *W, v W) W {
	var s S
	if len(s) == spinlock {
		return emulatedUpdate(p, v, 0)
	}
	if unsafe.Sizeof(v) == 4 {
		switch len(s) {
		case reread:
			return W(rereadAnd32(as32(p), uint32(v)))
		case intrinsic:
			return W(intrinsicFetchAnd32(as32(p), uint32(v)))
		case tuned:
			return W(bestFetchAnd32(as32(p), uint32(v)))
		case backoff:
			return W(backoffAnd32(as32(p), uint32(v)))
		default:
			return W(hoistedAnd32(as32(p), uint32(v)))
		}
	}
	switch len(s) {
	case reread:
		return W(rereadAnd64(as64(p), uint64(v)))
	case intrinsic:
		return W(intrinsicFetchAnd64(as64(p), uint64(v)))
	case tuned:
		return W(bestFetchAnd64(as64(p), uint64(v)))
	case backoff:
		return W(backoffAnd64(as64(p), uint64(v)))
	default:
		return W(hoistedAnd64(as64(p), uint64(v)))
	}
}

//go:noinline
func fetchAdd[S Strategy, W Word](p *W, v W) W {
	var s S
	if len(s) == spinlock {
		return emulatedAdd(p, v)
	}
	if unsafe.Sizeof(v) == 4 {
		switch len(s) {
		case reread:
			return W(rereadAdd32(as32(p), uint32(v)))
		case intrinsic:
			return W(intrinsicFetchAdd32(as32(p), uint32(v)))
		case gcc, tuned:
			return W(bestFetchAdd32(as32(p), uint32(v)))
		case backoff:
			return W(backoffAdd32(as32(p), uint32(v)))
		default:
			return W(hoistedAdd32(as32(p), uint32(v)))
		}
	}
	switch len(s) {
	case reread:
		return W(rereadAdd64(as64(p), uint64(v)))
	case intrinsic:
		return W(intrinsicFetchAdd64(as64(p), uint64(v)))
	case gcc, tuned:
		return W(bestFetchAdd64(as64(p), uint64(v)))
	case backoff:
		return W(backoffAdd64(as64(p), uint64(v)))
	default:
		return W(hoistedAdd64(as64(p), uint64(v)))
	}
}

//go:noinline
func exchange[S Strategy, W Word](p *W, v W) W {
	var s S
	if len(s) == spinlock {
		return emulatedUpdate(p, 0, v)
	}
	if unsafe.Sizeof(v) == 4 {
		switch len(s) {
		case reread:
			return W(rereadExchange32(as32(p), uint32(v)))
		case intrinsic:
			return W(intrinsicExchange32(as32(p), uint32(v)))
		case tuned:
			return W(bestExchange32(as32(p), uint32(v)))
		case backoff:
			return W(backoffExchange32(as32(p), uint32(v)))
		default:
			return W(hoistedExchange32(as32(p), uint32(v)))
		}
	}
	switch len(s) {
	case reread:
		return W(rereadExchange64(as64(p), uint64(v)))
	case intrinsic:
		return W(intrinsicExchange64(as64(p), uint64(v)))
	case tuned:
		return W(bestExchange64(as64(p), uint64(v)))
	case backoff:
		return W(backoffExchange64(as64(p), uint64(v)))
	default:
		return W(hoistedExchange64(as64(p), uint64(v)))
	}
}

//go:noinline
func or[S Strategy, W Word](p *W, v W) {
	var s S
	if len(s) == spinlock {
		emulatedUpdate(p, ^W(0), v)
		return
	}
	if unsafe.Sizeof(v) == 4 {
		switch len(s) {
		case reread:
			rereadOr32(as32(p), uint32(v))
		case intrinsic:
			intrinsicOr32(as32(p), uint32(v))
		case gcc, tuned:
			bestOr32(as32(p), uint32(v))
		case backoff:
			backoffOr32(as32(p), uint32(v))
		default:
			hoistedOr32(as32(p), uint32(v))
		}
		return
	}
	switch len(s) {
	case reread:
		rereadOr64(as64(p), uint64(v))
	case intrinsic:
		intrinsicOr64(as64(p), uint64(v))
	case gcc, tuned:
		bestOr64(as64(p), uint64(v))
	case backoff:
		backoffOr64(as64(p), uint64(v))
	default:
		hoistedOr64(as64(p), uint64(v))
	}
}

//go:noinline
func and[S Strategy, W Word](p *W, v W) {
	var s S
	if len(s) == spinlock {
		emulatedUpdate(p, v, 0)
		return
	}
	if unsafe.Sizeof(v) == 4 {
		switch len(s) {
		case reread:
			rereadAnd32(as32(p), uint32(v))
		case intrinsic:
			intrinsicAnd32(as32(p), uint32(v))
		case gcc, tuned:
			bestAnd32(as32(p), uint32(v))
		case backoff:
			backoffAnd32(as32(p), uint32(v))
		default:
			hoistedAnd32(as32(p), uint32(v))
		}
		return
	}
	switch len(s) {
	case reread:
		rereadAnd64(as64(p), uint64(v))
	case intrinsic:
		intrinsicAnd64(as64(p), uint64(v))
	case gcc, tuned:
		bestAnd64(as64(p), uint64(v))
	case backoff:
		backoffAnd64(as64(p), uint64(v))
	default:
		hoistedAnd64(as64(p), uint64(v))
	}
}

//go:noinline
func testAndSet[S Strategy, W Word](p *W, bit uint) bool {
	var s S
	v := bitMask[W](bit)
	if len(s) == spinlock {
		return emulatedUpdate(p, ^W(0), v)&v != 0
	}
	if unsafe.Sizeof(v) == 4 {
		switch len(s) {
		case reread:
			return W(rereadOr32(as32(p), uint32(v)))&v != 0
		case intrinsic:
			return W(intrinsicFetchOr32(as32(p), uint32(v)))&v != 0
		case tuned:
			return bestTestAndSet32(as32(p), uint32(bit%32))
		case backoff:
			return W(backoffOr32(as32(p), uint32(v)))&v != 0
		default:
			return W(hoistedOr32(as32(p), uint32(v)))&v != 0
		}
	}
	switch len(s) {
	case reread:
		return W(rereadOr64(as64(p), uint64(v)))&v != 0
	case intrinsic:
		return W(intrinsicFetchOr64(as64(p), uint64(v)))&v != 0
	case tuned:
		return bestTestAndSet64(as64(p), uint64(bit%64))
	case backoff:
		return W(backoffOr64(as64(p), uint64(v)))&v != 0
	default:
		return W(hoistedOr64(as64(p), uint64(v)))&v != 0
	}
}

//go:build !amd64 && !arm64

package workload

// Multiply is [Work] for a positive n, for a caller that cannot spare the inlining
// budget. It returns the product so that the compiler must compute it.
//
//go:noinline
//go:nosplit
func Multiply(n int) uint64 {
	x := uint64(n) | 1
	for ; n > 0; n-- {
		x *= x
	}
	return x
}

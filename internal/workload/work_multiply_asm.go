//go:build amd64 || arm64

package workload

// Multiply is [Work] for a positive n, for a caller that cannot spare the inlining
// budget. It is assembly so that a unit costs the same under every compiler.
//
// It starts from the product that the last call left on the stack. Without that
// chain the processor overlaps calls, and 50 ns of work takes 32.
func Multiply(n int)

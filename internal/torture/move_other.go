//go:build !linux

package torture

// moveThread leaves the choice of a CPU to the kernel.
func moveThread(int) {}

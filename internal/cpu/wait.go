package cpu

import (
	"runtime"
	"time"
)

// Sleep is a spinning waiter's back-off.
func Sleep(d time.Duration) {
	if !sleepInKernel(d) {
		time.Sleep(d)
	}
}

// Yield lets whatever else wants a spinning waiter's CPU have it.
func Yield() {
	if !yieldInKernel() {
		runtime.Gosched()
	}
}

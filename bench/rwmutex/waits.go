package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// waitPair is one quantile of the time that calls took to get the lock, with one
// reading of the clock. A side is zero if it has too few samples to tell.
type waitPair struct{ Ours, Theirs time.Duration }

// Readers returns the quantile q of the waits in RLock.
func (r result) Readers(q float64) waitPair {
	return waitPair{quantile(r.Ours.readers, q), quantile(r.Theirs.readers, q)}
}

// Writers returns the quantile q of the waits in Lock.
func (r result) Writers(q float64) waitPair {
	return waitPair{quantile(r.Ours.writers, q), quantile(r.Theirs.writers, q)}
}

// Longest returns the longest waits among the calls that were timed.
func (r result) Longest() waitPair { return waitPair{r.Ours.longest(), r.Theirs.longest()} }

func (s tally) longest() time.Duration {
	return slices.Max(slices.Concat(s.readers, s.writers, []time.Duration{0}))
}

func quantile(waits []time.Duration, q float64) time.Duration {
	const fewestBeyond = 5
	if float64(len(waits))*(1-q) < fewestBeyond {
		return 0
	}
	slices.Sort(waits)
	return max(1, waits[int(q*float64(len(waits)))])
}

// muchLonger allows for one wakeup.
func muchLonger(a, b time.Duration) bool { return a > 2*b+5*time.Microsecond }

func (w waitPair) String() string { return fmt.Sprintf("%s, %s", show(w.Ours), show(w.Theirs)) }

// show keeps three digits.
func show(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", float64(d)), 64)
	return time.Duration(rounded).String()
}

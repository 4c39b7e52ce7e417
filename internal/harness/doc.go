// Package harness measures a workload so that its rate is that of a plain long loop.
//
// The parent process decides how to run it: [Trial] finds its timing, and [Run]
// interleaves it with the other variants. A child process ([Serve]) holds the
// workloads and a pool of workers, and runs one slice for each [Request]. The
// decisions, the timed loop and its arithmetic read no clock of their own, so tests
// drive them with simulated workloads.
package harness

// Package harness measures a workload so that its rate is that of a plain long loop.
//
// The parent process decides how to run it ([Pilot] and [Run]). A child process
// ([Serve]) holds the workloads and a [Crew] of workers, and runs one slice for
// each [Request]. Every worker runs [TimedLoop], and [Combine] turns their tallies
// into a count and a time. The decisions and the arithmetic read no clock of their
// own, so tests drive them with simulated workloads.
package harness

// Package strategies is the table of the ways to build an atomic operation.
// Package atomics, the timed loops, the scenarios, explain and verify all
// follow it, directly or through code that internal/gen writes from it.
//
// It imports none of them, so that gen can run while they are incomplete.
package strategies

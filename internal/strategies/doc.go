// Package strategies is the table of the ways to build an atomic operation.
// Package atomics, the timed loops, the scenarios, explain and verify all
// follow it, directly or through code that gen writes from it.
//
// This wing may import atomics, and the wings asm, kernel and text. The table
// itself imports none of them, so that gen can run while atomics is incomplete.
package strategies

// Package gate measures until there is a verdict: on a stored baseline, on another
// build, on one command against another, or on the harness itself.
//
// Package compare holds the rule. This one decides what to measure, and for how long.
package gate

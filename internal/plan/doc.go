// Package plan turns scenario names, presets and flags into the plan of a sweep on
// one machine.
package plan

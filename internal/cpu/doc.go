// Package cpu says which instructions the module's assembly may use, and holds the
// atomic operations that Go cannot express and that are the same under every
// strategy. The locks call those directly, which spares them the generic dispatch
// of package atomics.
package cpu

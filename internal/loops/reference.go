//go:build (amd64 || arm64) && !race

package loops

// ReferenceV1 adds one to *word n times, for a positive n, with think
// multiplications after each.
//
// Stored results are judged against it, so it shares no code with the other
// loops and must never change. Add a V2 instead.
//
//go:noescape
func ReferenceV1(word *uint32, n, think int)

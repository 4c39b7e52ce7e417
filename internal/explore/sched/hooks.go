//go:build !race

package sched

import "unsafe"

// With -gcflags=-race, the compiler calls these around every access to memory
// that may be shared. The runtime defines them only in a real race build.

//go:linkname raceread runtime.raceread
func raceread(at unsafe.Pointer) { accessed(at, 1, 0) }

//go:linkname racewrite runtime.racewrite
func racewrite(at unsafe.Pointer) { accessed(at, 1, writing) }

//go:linkname racereadrange runtime.racereadrange
func racereadrange(at unsafe.Pointer, size uintptr) { accessed(at, size, 0) }

//go:linkname racewriterange runtime.racewriterange
func racewriterange(at unsafe.Pointer, size uintptr) { accessed(at, size, writing) }

//go:linkname racefuncenter runtime.racefuncenter
func racefuncenter(uintptr) {}

//go:linkname racefuncexit runtime.racefuncexit
func racefuncexit() {}

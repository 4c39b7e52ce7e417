// Package torture is the engine of package locktest and of atomstress verify. It
// imports only the standard library.
//
// Both test in many short rounds that end at rest, because steady traffic would
// rescue a worker whose wakeup was lost. A [Round] starts its workers together and
// records whether they really ran at once, a [Watchdog] tells a hang from a busy
// machine, and a [Gap] reports what could not be checked. A [Director] combines
// them for code that runs on plain goroutines, and [Lock] uses one to check any
// lock, whose methods it finds by reflection.
package torture

// Package systemtest holds the tests that put the built program in a real
// system: a kernel with emulated sockets, a Slurm cluster, a user's account.
//
// They take minutes, so they run only if CI or ATOMSTRESS_SYSTEM is set.
package systemtest

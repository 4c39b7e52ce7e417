// Package machine describes a host: its sockets, NUMA nodes, cache groups and cores,
// and the settings that bear on a measurement. It decides which CPU each worker
// gets, and pins threads and memory.
package machine

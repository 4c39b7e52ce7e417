// Package sys wraps what the operating system offers a measurement: memory outside
// the Go heap, futexes, scheduling, resource usage, and the files under /sys and /proc.
package sys

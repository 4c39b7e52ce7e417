// Package kernel holds thin wrappers of the operating system: memory, sleeping,
// scheduling, file locks, whole files, sysfs and the costs that it accounts.
//
// This wing imports no other, except asm and text.
package kernel

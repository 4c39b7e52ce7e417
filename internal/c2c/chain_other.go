//go:build !linux || !(amd64 || arm64)

package c2c

import "unsafe"

// walks is empty here, so Measure refuses before it would call the rest.
var walks [len(Operations) + 1]func(block unsafe.Pointer, r *route) uint32

func flush(*uint32)               {}
func fence()                      {}
func mapRegion() (*region, error) { return nil, errNoCosts }
func (r *region) unmap()          { r.mapping = nil }

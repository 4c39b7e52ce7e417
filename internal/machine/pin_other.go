//go:build !linux

package machine

import (
	"errors"
	"unsafe"
)

func setAffinity([]int) error              { return errors.ErrUnsupported }
func affinity() ([]int, error)             { return nil, errors.ErrUnsupported }
func current() (cpu, node int, err error)  { return -1, -1, errors.ErrUnsupported }
func bind([]byte, []int) error             { return errors.ErrUnsupported }
func pageNode(unsafe.Pointer) (int, error) { return -1, errors.ErrUnsupported }

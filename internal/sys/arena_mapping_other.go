//go:build !unix

package sys

// mapping relies on the Go allocator starting large blocks on a page.
func mapping(size int) ([]byte, error) { return make([]byte, max(size, 64<<10)), nil }

package sys

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The directories of the CPUs and of the NUMA nodes.
const (
	CPUDir  = "sys/devices/system/cpu"
	NodeDir = "sys/devices/system/node"
)

// maxFile is ample for the largest file read, the cpuinfo of 8,192 CPUs.
const maxFile = 64 << 20

// Root is the directory that stands for "/". Empty means this machine.
type Root string

// Live reports whether r is the running machine.
func (r Root) Live() bool { return r == "" }

// Path returns where the file called name is.
func (r Root) Path(name string) string {
	if r.Live() {
		r = "/"
	}
	return filepath.Join(string(r), filepath.FromSlash(name))
}

// exists reports whether there is a file or a directory called name.
func (r Root) exists(name string) bool {
	_, err := os.Stat(r.Path(name))
	return err == nil
}

// Lookup returns a file's text without the space around it, and whether the
// file could be read.
func (r Root) Lookup(name string) (text string, ok bool) {
	file, err := os.Open(r.Path(name))
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := ReadText(file, maxFile)
	if err != nil {
		return "", false
	}
	// Some kernels count a string's final NUL as part of the file.
	text, _, _ = strings.Cut(string(data), "\x00")
	return strings.TrimSpace(text), true
}

// Text returns a file's text, or "".
func (r Root) Text(name string) string {
	text, _ := r.Lookup(name)
	return text
}

// Int returns the number in a file, and whether it holds one.
func (r Root) Int(name string) (int64, bool) {
	n, err := strconv.ParseInt(r.Text(name), 10, 64)
	return n, err == nil
}

// Numbered returns, in ascending order, each N for which dir has an entry
// called prefix followed by N.
func (r Root) Numbered(dir, prefix string) []int {
	entries, _ := os.ReadDir(r.Path(dir))
	var ids []int
	for _, entry := range entries {
		if digits, ok := strings.CutPrefix(entry.Name(), prefix); ok {
			if id, err := strconv.ParseUint(digits, 10, 16); err == nil {
				ids = append(ids, int(id))
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// CPUFile names a file in one CPU's directory.
func CPUFile(cpu int, name string) string { return fmt.Sprintf("%s/cpu%d/%s", CPUDir, cpu, name) }

// ReadValues returns the value of each "key: value" line of text that has the key.
func ReadValues(text, key string) []string {
	var values []string
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(name) == key {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// ReadValue returns the first of [Values], or "".
func ReadValue(text, key string) string {
	if values := ReadValues(text, key); len(values) > 0 {
		return values[0]
	}
	return ""
}

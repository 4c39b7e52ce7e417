package c2c

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/atomstress/atomstress/internal/sys"
)

// FileName is what a map is called in the directory that c2c writes.
const FileName = "c2c.json"

// maxBytes is ample for the CSV of maxCPUs, once unpacked.
const maxBytes = 96 << 20

// ReadFile reads a saved matrix, plain or gzipped: a c2c.json, the directory
// that holds one, or the CSV of nviennot/core-to-core-latency.
func ReadFile(path string) (*Matrix, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a %s, or a CSV from core-to-core-latency", err, FileName)
	}
	defer file.Close()
	m, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the latencies in %s: %w", path, err)
	}
	return m, nil
}

func read(source io.Reader) (m *Matrix, err error) {
	data, err := sys.ReadText(source, maxBytes)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as CSV or JSON in UTF-8")
	}
	if len(data) == 0 {
		return nil, errors.New("it is empty")
	}
	parse := parseCSV
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		parse = parseJSON
	}
	if m, err = parse(data); err != nil {
		return nil, err
	}
	// Groups mean nothing unless measured pairs link every CPU to every other.
	linked := []int{0}
	seen := map[int]bool{0: true}
	for k := 0; k < len(linked); k++ {
		for j, ns := range m.NS[linked[k]] {
			if ns > 0 && !seen[j] {
				seen[j], linked = true, append(linked, j)
			}
		}
	}
	if row := slices.IndexFunc(singles(len(m.CPUs)), func(row int) bool { return !seen[row] }); row >= 0 {
		return nil, fmt.Errorf("no latencies link CPU %d to CPU %d; measure again", m.CPUs[row], m.CPUs[0])
	}
	return m, nil
}

func checkSize(cpus int) error {
	if cpus < 2 || cpus > maxCPUs {
		return fmt.Errorf("a map needs at least 2 CPUs and the limit is %d, but it has %d", maxCPUs, cpus)
	}
	return nil
}

// add records a saved latency. A pair given in both directions gets the mean.
func (m *Matrix) add(i, j int, ns float64) error {
	const least, most = 0.1, 1e9
	if i == j {
		return fmt.Errorf("%g is on the diagonal, which must be empty", ns)
	}
	if !(ns >= least && ns <= most) {
		return fmt.Errorf("%g is not a latency from %g to %.0f ns", ns, least, most)
	}
	m.set(i, j, (ns+cmp.Or(m.NS[i][j], ns))/2)
	return nil
}

// Gen writes the instrumented twins of the locks and of the workloads on them.
// It runs in internal/lock/twin.
//
// It is told where each access is counted (sites.go), what else a probe should
// hear of (notes.go), and the deliberate bugs (bugs.go). All three are additions:
// with no bug switched on, a twin takes the steps of the plain code.
package main

import (
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"
)

const (
	module  = "github.com/atomstress/atomstress/"
	twinDir = "internal/lock/twin"
)

// original is a package that has a twin.
type original struct {
	dir string
	// files are patterns for the files to read.
	files []string
	// probe is how its generic code finds the worker's probe.
	probe string
	// apart puts the twin in package twin, where it adds nothing to a public
	// package. Otherwise it is in the original's twin.go, and its names end in Twin.
	apart bool
	// renamed has the names that would collide in package twin.
	renamed map[string]string
}

var originals = []original{
	{dir: "internal/lock/proc", files: []string{"*.go"}, probe: "s.Probe", apart: true},
	{dir: "lwlock", files: []string{"*.go"}, probe: "w.Probe", apart: true, renamed: map[string]string{"Worker": "LockWorker"}},
	{dir: "bufstate", files: []string{"*.go"}, probe: "w.self.Probe", apart: true, renamed: map[string]string{"Worker": "BufferWorker"}},
	{dir: "internal/pgbench", files: []string{"*.go"}, probe: "c.locks.Probe"},
	{dir: "scenarios", files: []string{"lwlock*.go", "bufstate*.go", "waitlist*.go", "pgbench*.go"}},
}

func (o original) name() string { return path.Base(o.dir) }

// output is the path of the twin within the module.
func (o original) output() string {
	if o.apart {
		return path.Join(twinDir, o.name()+".go")
	}
	return path.Join(o.dir, "twin.go")
}

func main() {
	const root = "../../.."
	for _, o := range originals {
		text, err := generate(root, o)
		if err == nil {
			err = os.WriteFile(filepath.Join(root, o.output()), text, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func generate(root string, o original) ([]byte, error) {
	plain, err := read(root, o)
	if err != nil {
		return nil, err
	}
	text, err := twinOf(o, plain)
	if err != nil {
		return nil, fmt.Errorf("the twin of %s: %w", o.dir, err)
	}
	return text, nil
}

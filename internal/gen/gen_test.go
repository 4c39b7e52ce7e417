package main

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	root := testutil.Root(t)
	files, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	tree := os.DirFS(root)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && name != "." && entry.Name()[0] == '.' {
			return cmp.Or(err, fs.SkipDir)
		}
		if ext := path.Ext(name); ext != ".go" && ext != ".s" {
			return nil
		}
		got, err := fs.ReadFile(tree, name)
		if want := files[name]; want == nil && bytes.HasPrefix(got, []byte(header)) {
			t.Errorf("%s is no longer generated: delete it", name)
		} else if bytes.Equal(got, want) {
			delete(files, name)
		}
		return err
	})
	if err != nil || len(files) > 0 {
		t.Errorf("stale or missing: %v (%v); run go generate ./internal/gen", slices.Sorted(maps.Keys(files)), err)
	}
}

// copyWith copies lwlock with more code at the end of acquire.go.
func copyWith(t *testing.T, standard *loader, code string) (string, error) {
	l := newLoader(testutil.Root(t))
	l.files = standard.files
	for name, pkg := range standard.packages {
		if !strings.HasPrefix(name, module) {
			l.packages[name] = pkg
		}
	}
	l.readFile = func(name string) ([]byte, error) {
		text, err := os.ReadFile(name)
		if name == filepath.Join(l.root, "lwlock", "acquire.go") {
			const imports = `import (disguised "sync/atomic"; "sync")`
			text = append(bytes.Replace(text, []byte("import ("), []byte(imports+"\nimport ("), 1), code...)
		}
		return text, err
	}
	text := l.copy(originals[slices.IndexFunc(originals, func(o original) bool { return o.dir == "lwlock" })])
	standard.packages = l.packages
	return string(text), errors.Join(l.errs...)
}

// A copy that quietly lacked a step or a bug would pass every check.
func TestAnAccessIsProbedOrRefused(t *testing.T) {
	const helpers = `
func hidden(word *uint32) { deeper(word) }
func deeper(word *uint32) { atomic.StoreUint32(word, 1) }
func head(l *Lock) *lock.Node { return l.list().Head }
`
	const noProbe, plain = "no probe would see", "plain access to shared memory"
	standard := newLoader("")
	for _, c := range []struct{ body, refusal, copied string }{
		{body: "disguised.LoadUint32(word) //probe:site Attempt", copied: "w.Probe.Load(probe.Attempt, word)"},
		{body: "atomics.Or[S](wide, 1) //probe:site Pin", copied: "w.Probe.Modify64(probe.Pin, probe.Or, probe.Ignored, wide, 1)"},
		{body: "*wide = 7 //probe:touch Data wide", copied: "w.Probe.Touch(probe.Data, unsafe.Pointer(wide))\n\t*wide = 7"},
		{body: "_ = head(l) //probe:guarded", copied: "func head("},
		{body: "_ = 7 //bug:FoldByStore skip", copied: "if !(w.Probe.Mutation == probe.FoldByStore) {\n\t\t_ = 7"},

		{body: "atomic.LoadUint32(word)", refusal: "no site"},
		{body: "w.allowWakeups(l)", refusal: "no site"},
		{body: "w.node.Semaphore.Post()", refusal: "no site"},
		{body: "disguised.SwapUint64(wide, 1) //probe:site Attempt", refusal: noProbe},
		{body: "new(atomic.Int32).Add(1) //probe:guarded", refusal: noProbe},
		{body: "new(sync.Mutex).Lock()", refusal: noProbe},
		{body: "<-make(chan int)", refusal: noProbe},
		{body: "hidden(word) //probe:guarded", refusal: noProbe},
		{body: "w.node.Semaphore.Value()", refusal: noProbe},
		{body: "load := atomic.LoadUint32; load(word)", refusal: "called directly"},
		{body: "atomics.Or[atomics.Tuned](word, 1) //probe:site Attempt", refusal: "own strategy"},
		{body: "_ = atomics.Name[S]()", refusal: "no instrumented copy"},
		{body: "*word++", refusal: plain},
		{body: "_ = l.raw.State", refusal: plain},
		{body: "alias := &w.node; alias.Next = nil", refusal: plain},
		{body: "w.node = lock.Node{}", refusal: plain},
		{body: "_ = head(l)", refusal: plain},
		{body: "*word++ //probe:guarded\n*wide++", refusal: plain},
		{body: "_ = 7 //probe:before misspelt(word)", refusal: "misspelt is undefined"},
		{body: "_ = 7 //probe:sight Attempt", refusal: "is unknown"},
		{body: "_ = 7 //bug:FoldByStore if false", refusal: "does not suit"},
		{body: "}\nfunc uncalled() {\n_ = 7 //bug:FoldByStore skip", refusal: "would do nothing"},
		{body: "//bug:FoldByStore skip", refusal: "does not suit"},
	} {
		text, err := copyWith(t, standard, helpers+"func (w *Worker[S]) added(l *Lock, word *uint32, wide *uint64) {\n"+c.body+"\n}\n")
		if c.refusal == "" && (err != nil || !strings.Contains(text, c.copied)) {
			t.Errorf("%s: got %v, want a copy with %q", c.body, err, c.copied)
		} else if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal) || !strings.Contains(err.Error(), "acquire.go:")) {
			t.Errorf("%s: got %v, want the place and %q", c.body, err, c.refusal)
		}
	}
}

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func TestTwinsAreCurrent(t *testing.T) {
	root := testutil.Root(t)
	for _, o := range originals {
		want, err := generate(root, o)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(filepath.Join(root, o.output())); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale (%v): run go generate ./%s", o.output(), err, twinDir)
		}
	}
}

// A twin that quietly lacked a step or a bug would pass every check.
func TestAChangeThatTheTablesDoNotCoverIsRefused(t *testing.T) {
	lock := originals[slices.IndexFunc(originals, func(o original) bool { return o.dir == "lwlock" })]
	for _, c := range []struct{ old, new, want string }{
		{"for range extras {", "for range atomic.LoadUint32(nil) {", "no site for this line of lwlock.repost"},
		{"atomic.SwapUint32(", "atomic.SwapUint64(", "no operation"},
		{"flags := w.layout.HasWaiters", "var flags = w.layout.HasWaiters", "NoHasWaiters edits"},
		{"value = *variable", "value = (*variable)", "no line of lwlock.checkVar"},
		{"w.Unpark(w)", "other.Unpark[S](w)", "has no twin"},
	} {
		plain, err := read(testutil.Root(t), lock)
		if err != nil {
			t.Fatal(err)
		}
		for i := range plain.declarations {
			d := &plain.declarations[i]
			d.text = strings.ReplaceAll(d.text, c.old, c.new)
		}
		if _, err := twinOf(lock, plain); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.new, err, c.want)
		}
	}
}

package testutil

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// EachMachine runs a subtest on the root of a made-up server of 384 CPUs, and on that
// of each real machine in the shared folder.
func EachMachine(t *testing.T, test func(t *testing.T, root string)) {
	t.Run("made-up", func(t *testing.T) {
		test(t, SysfsServer{Sockets: 2, Cores: 96, Threads: 2, Nodes: 1, Caches: 12}.Tree().Write(t))
	})
	t.Run("real", func(t *testing.T) {
		Long(t) // Unpacking them takes seconds.
		archives, _ := filepath.Glob(filepath.Join(Shared(t, "topologies"), "*.tar.gz"))
		if len(archives) == 0 {
			t.Fatal("the shared folder has no machines")
		}
		for _, archive := range archives {
			t.Run(strings.TrimSuffix(filepath.Base(archive), ".tar.gz"), func(t *testing.T) {
				root := t.TempDir()
				if output, err := exec.Command(Program(t, "tar"), "-xzf", archive, "-C", root).CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, output)
				}
				test(t, root)
			})
		}
	})
}

package test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func TestSlurm(t *testing.T) {
	need(t, "slurmctld", "slurmd", "sbatch", "munged", "unshare", "ip")
	if os.Geteuid() != 0 {
		testutil.Missing(t, "root, to give Slurm a network of its own")
	}
	const node = "secretnode"
	dir, root := t.ArtifactDir(), testutil.Root(t)
	testdata := filepath.Join(root, "test/testdata")
	run(t, dir, "env", "ATOMSTRESS="+atomstress(t),
		"unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc",
		filepath.Join(testdata, "cluster.sh"), t.TempDir(), node,
		filepath.Join(testdata, "fleet.sh"), filepath.Join(root, "scripts/slurm.sh"), node)
	path := func(name string) string { return filepath.Join(dir, name) }

	t.Run("time limit", func(t *testing.T) {
		ended(t, path("limited"), "0", node+": done")
		job := readText(t, path("job.txt"))
		contains(t, job, "OverSubscribe=NO", "JobState=COMPLETED")
		if strings.Contains(job, "Restarts=0") || !readResult(t, path("limited/1")).Complete {
			t.Errorf("the job was not queued again, or did not finish:\n%s", job)
		}
		contains(t, readText(t, path("limited/report.html")), "lwlock")
	})
	t.Run("finished work is kept", func(t *testing.T) {
		ended(t, path("repeated"), "0", node+": done")
		if log := readText(t, path("repeated.log")); strings.Contains(log, "Submitted") {
			t.Errorf("measured again:\n%s", log)
		}
		ended(t, path("changed"), "2", "name a new directory")
	})
	t.Run("part of a node", func(t *testing.T) {
		if runtime.NumCPU() < 2 {
			t.Skip("needs two CPUs")
		}
		ended(t, path("part"), "2", "not the whole machine")
	})
	t.Run("no such node", func(t *testing.T) { ended(t, path("absent"), "2", "did not start") })
	t.Run("cancelled", func(t *testing.T) {
		ended(t, path("cancelled"), "143", "not finished")
		ended(t, path("resumed"), "0")
		before, after := readResult(t, path("before-resuming")).Series, readResult(t, path("cancelled/1"))
		if len(before) == 0 || len(after.Series) <= len(before) || !after.Complete || !reflect.DeepEqual(before, after.Series[:len(before)]) {
			t.Errorf("%d series before, %d after; complete: %v", len(before), len(after.Series), after.Complete)
		}
	})
	t.Run("check", func(t *testing.T) {
		ended(t, path("checked"), "0", node+": done")
		contains(t, readText(t, path("checked/report.html")), "lwlock")
	})
	t.Run("no host name", func(t *testing.T) {
		for _, name := range []string{"limited", "cancelled", "checked"} {
			err := filepath.WalkDir(path(name), func(file string, entry fs.DirEntry, err error) error {
				// Slurm's own log is beyond the script's control.
				if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "slurm-") && strings.Contains(file+readText(t, file), node) {
					t.Errorf("%s names the host", file)
				}
				return err
			})
			if err != nil {
				t.Error(err)
			}
		}
	})
}

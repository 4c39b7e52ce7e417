package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

// flatGuest saves a machine whose sysfs shows 8 like cores, and a matrix in which
// the even CPUs are one group and the odd another.
func flatGuest(t *testing.T) (root, csv string) {
	var rows []string
	for i := range 8 {
		cells := make([]string, 8)
		for j := range i {
			cells[j] = fmt.Sprint(25 + 75*((i-j)%2))
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	root = testutil.SysfsServer{Sockets: 1, Cores: 8, Threads: 1, Caches: 1}.Tree().With(testutil.SysfsTree{"map.csv": strings.Join(rows, "\n")}).Write(t)
	return root, filepath.Join(root, "map.csv")
}

func TestMeasuredTiersReachEachCommand(t *testing.T) {
	root, csv := flatGuest(t)
	out := t.TempDir()
	big := testutil.SysfsServer{Sockets: 2, Cores: 100, Threads: 2}.Tree().Write(t)
	const unseen = "sysfs does not show the 2 groups measured at 25 ns, such as CPUs 0,2,4,6"
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"c2c", "--from", csv, "--sysroot", root, "--out", out}, exitOK, unseen},
		{[]string{"c2c", "--from", out, "--out", out, "--force", "--json"}, exitOK, `"latency_ns":25,"groups":[[0,2,4,6],[1,3,5,7]]`},
		{[]string{"doctor", "--sysroot", root, "--c2c", out}, exitOK, "warning  measured tiers: " + unseen},
		{[]string{"doctor", "--sysroot", root}, exitCannotJudge, "unknown  measured tiers"},
		{[]string{"topo", "--sysroot", root, "--c2c", out, "--workers", "8"}, exitOK, "0   2   4   6   1   3   5   7\n\nboundaries: 4 (1 group (25 ns))"},
		{[]string{"topo", "--sysroot", big, "--c2c", out}, exitUsage, "leave out CPUs 8-399"},
		{[]string{"c2c", "--sysroot", big, "--dry-run"}, exitOK, "estimated time: 4s"},
		{[]string{"c2c", "--sysroot", big, "--dry-run", "--parallel", "1"}, exitOK, "left out"},
		{[]string{"c2c", "--sysroot", big}, exitUsage, "--dry-run"},
		{[]string{"c2c", "--from", csv, "--pairs", "auto"}, exitUsage, "measures nothing"},
		{[]string{"c2c", "--dry-run", "--json"}, exitUsage, "makes no map"},
		{[]string{"c2c", "--force"}, exitUsage, "name that folder"},
		{[]string{"c2c", "--from", csv, "--cpus", "0"}, exitUsage, "measures nothing"},
	} {
		if code, stdout, stderr := invoke(t, c.args...); code != c.code || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%v: exit %d, no %q in:\n%s%s", c.args, code, c.want, stdout, stderr)
		}
	}
	if _, err := os.Stat(filepath.Join(out, "c2c.png")); err != nil {
		t.Error(err)
	}
}

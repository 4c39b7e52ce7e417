package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

const stripedCounter = `package counter

import (
	"sync/atomic"
	"testing"
)

type stripe struct {
	n atomic.Int64
	_ [PADDING]byte
	_ int64
}

func BenchmarkAdd(b *testing.B) {
	var next atomic.Int32
	stripes := new([4]stripe)
	b.RunParallel(func(pb *testing.PB) {
		for mine := &stripes[next.Add(1)-1]; pb.Next(); {
			mine.n.Add(1)
		}
	})
}
`

func TestSharingNamesTheLineThatRegressed(t *testing.T) {
	testutil.Program(t, "go")
	git := testutil.Program(t, "git")
	t.Chdir(t.TempDir())
	write := func(padding string) {
		for name, text := range map[string]string{"go.mod": "module counter\n\ngo 1.25\n", "counter_test.go": strings.Replace(stripedCounter, "PADDING", padding, 1)} {
			if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	write("112")
	for _, args := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -m padded"} {
		if out, err := exec.Command(git, strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	write("0")
	code, stdout, stderr := invoke(t, "sharing", "--workers", "4", "--against", "HEAD", "--json")
	var got struct {
		Benchmarks []struct {
			Name      string
			Workers   int
			Transfers float64 `json:"transfers_per_op"`
			Findings  []struct {
				Kind      string
				Transfers float64 `json:"transfers_per_op"`
				Sites     []struct {
					File string
					Line int
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || code != exitRegression || len(got.Benchmarks) != 1 || len(got.Benchmarks[0].Findings) != 1 {
		t.Fatalf("exit %d, %v:\n%s%s", code, err, stdout, stderr)
	}
	b := got.Benchmarks[0]
	if f := b.Findings[0]; b.Name != "BenchmarkAdd" || b.Workers != 4 || b.Transfers < 0.99 || f.Transfers != b.Transfers || f.Kind != "false" ||
		filepath.Base(f.Sites[0].File) != "counter_test.go" || f.Sites[0].Line != 19 {
		t.Errorf("got %+v", b)
	}
}

func TestSharingRefusesBadFlags(t *testing.T) {
	for flags, mention := range map[string]string{
		"--workers 0": "from 1 to", "--workers 5000": "from 1 to", "--threshold 5%": "--against", "--bench (": "--bench", "--run=": "--run is empty", "--timeout 0s": "--timeout",
	} {
		if code, _, stderr := invoke(t, append([]string{"sharing"}, strings.Fields(flags)...)...); code != exitUsage || !strings.Contains(stderr, mention) {
			t.Errorf("%s: exit %d, %q", flags, code, stderr)
		}
	}
}

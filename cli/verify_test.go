package cli

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/internal/verify"
)

func verifyAsJSON(t *testing.T, args ...string) (code int, report verify.Report) {
	t.Helper()
	code, stdout, stderr := invoke(t, append([]string{"verify", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatalf("exit %d, %v\n%s%s", code, err, stdout, stderr)
	}
	return code, report
}

func TestVerifyOnOneCPUIsNoPass(t *testing.T) {
	cpus, err := machine.Affinity()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("needs pinning")
	}
	code, got := verifyAsJSON(t, "--time", "1ms", "--seed", "010", "--cpus", strconv.Itoa(cpus[0]))
	if code != exitCannotJudge || got.Passed || len(got.Unchecked) != 1 || !strings.Contains(got.Unchecked[0].Cause, "one CPU") || got.Unchecked[0].Remedy == "" {
		t.Errorf("exit %d, %+v", code, got)
	}
	if *got.Seed != 10 || got.Ordering == nil || got.RWMutex.Rounds == 0 || got.Atomics.Overlap.Rounds == 0 || got.Locks.Overlap[0].Rounds == 0 {
		t.Errorf("a part is missing from %+v", got)
	}
}

func TestVerifyPassesInItsUsualTime(t *testing.T) {
	testutil.Long(t)
	if cpus, _ := machine.Affinity(); len(cpus) < 2 {
		t.Skip("needs two CPUs")
	}
	if code, got := verifyAsJSON(t, "--time", "10s"); code != exitOK || !got.Passed {
		t.Errorf("exit %d: %s", code, got.Conclusion())
	}
}

func TestVerifyExploreCutShortIsNoPass(t *testing.T) {
	if code, got := verifyAsJSON(t, "--explore", "--time", "1ns"); code != exitCannotJudge || got.Passed || got.Unchecked == nil {
		t.Errorf("exit %d, %+v", code, got)
	}
}

func TestVerifyReplays(t *testing.T) {
	for _, c := range []struct {
		golden, schedule string
		code             int
	}{
		{"verify-lost-wakeup.txt", "M4:tuned/x,x:0001101111", exitViolation},
		{"verify-real-code.txt", "real:tuned/x,x:0001101111", exitOK},
		{"verify-bug-unseen.txt", "M4:tuned/x,x:", exitCannotJudge},
	} {
		code, stdout, _ := invoke(t, "verify", "--replay", c.schedule)
		if testutil.Golden(t, c.golden, stdout); code != c.code {
			t.Errorf("%s: exit %d, want %d", c.schedule, code, c.code)
		}
	}
}

func TestVerifyRefusesBadInputAndFlagsThatItWouldIgnore(t *testing.T) {
	const replay = "--replay=real:tuned/x,x:0 "
	for _, args := range []string{
		"--time=0s", "--time=-1s", "--time=NaN", "--seed=-1", "--broken --explore", "--replay=", "--replay=M4:x:0",
		"--cpus=99999", "--sockets=9999", "--workers=1", "--workers=1000000",
		"--explore --seed=1", "--explore --workers=2", "--explore --cpus=0", "--explore --sockets=0", "--explore --time=0s",
		replay + "--time=1s", replay + "--seed=1", replay + "--workers=2", replay + "--cpus=0", replay + "--sockets=0",
	} {
		code, stdout, stderr := invoke(t, append([]string{"verify"}, strings.Fields(args)...)...)
		if code != exitUsage || stdout != "" || stderr == "" {
			t.Errorf("%s: exit %d, stdout %q, stderr %q", args, code, stdout, stderr)
		}
	}
}

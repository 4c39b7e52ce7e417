package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/simulated"
	"github.com/atomstress/atomstress/scenarios"
)

// invoke runs the command line in this process.
func invoke(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	return invokeOn(t, nil, args...)
}

// run is invoke with the caller's own context and streams.
func run(ctx context.Context, args []string, stdout, stderr io.Writer, extra []scenarios.Scenario) int {
	return (&app{ctx: ctx, stdout: stdout, stderr: stderr, extra: extra}).run(args)
}

// invokeOn is invoke on a simulated machine, whose sweeps take no real time.
func invokeOn(t *testing.T, m *simulated.Machine, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	a := &app{ctx: t.Context(), stdout: &out, stderr: &errs}
	if m != nil {
		a.simulator, a.extra = m, m.Extra
	}
	code = a.run(args)
	return code, out.String(), errs.String()
}

// transcript runs a command line, split at spaces, on m or for nil on this machine.
// It demands an exit code, and returns the line and both streams for a golden file.
func transcript(t *testing.T, m *simulated.Machine, wantCode int, line string) string {
	t.Helper()
	code, stdout, stderr := invokeOn(t, m, strings.Fields(line)...)
	all := fmt.Sprintf("$ atomstress %s\n%s--- stderr\n%s", line, stdout, stderr)
	if code != wantCode {
		t.Fatalf("exit %d, want %d:\n%s", code, wantCode, all)
	}
	return all
}

func TestUnknownCommandIsBadUsage(t *testing.T) {
	code, stdout, stderr := invoke(t, "frobnicate")
	if code != exitUsage || stdout != "" || !strings.Contains(stderr, "frobnicate") {
		t.Errorf("exit %d, stdout %q, stderr %q", code, stdout, stderr)
	}
}

package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/results"
)

func init() { register[versionCmd]("version", "Show which build this is.") }

type versionCmd struct{}

func (*versionCmd) Run(a *app) error {
	tool := harness.Tool()
	lines := []string{
		"atomstress " + cmp.Or(tool.Version, "(devel)"),
		"commit " + cmp.Or(tool.Commit, "not recorded; build with go build -buildvcs=true in a clone"),
		strings.TrimSpace(fmt.Sprintf("%s %s/%s %s", tool.Go, runtime.GOOS, runtime.GOARCH, tool.Level)),
		fmt.Sprintf("harness %d, result format %d", tool.Harness, results.Format),
	}
	if len(tool.Unavailable) > 0 {
		lines = append(lines, "unavailable: "+strings.Join(tool.Unavailable, ", "))
	}
	_, err := fmt.Fprintln(a.stdout, strings.Join(lines, "\n"))
	return err
}

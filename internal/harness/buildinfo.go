package harness

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/results"
)

// Version is the version of the method of timing and of the exchange between
// a sweep and its children. Raise it when a change makes figures from before
// and after it incomparable.
const Version = 3

var levelSettings = []string{"GOAMD64", "GOARM64", "GO386", "GOARM", "GOPPC64", "GORISCV64"}

// Tool describes the running program, but for its checksum and shapes.
func Tool() results.Tool {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	tool := fromBuild(info)
	if !atomics.Assembly {
		tool.Unavailable = append(tool.Unavailable, "assembly")
	}
	if runtime.GOOS != "linux" {
		tool.Unavailable = append(tool.Unavailable, "pinning", "memory nodes", "futexes")
	}
	return tool
}

func fromBuild(info *debug.BuildInfo) results.Tool {
	tool := results.Tool{Version: info.Main.Version, Go: runtime.Version(), Harness: Version}
	// `go install module@version` records the commit only in a pseudo-version.
	if parts := strings.Split(strings.TrimSuffix(tool.Version, "+dirty"), "-"); len(parts) >= 3 && len(parts[len(parts)-1]) == 12 {
		tool.Commit = parts[len(parts)-1]
	}
	modified := false
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			tool.Commit = setting.Value
		case setting.Key == "vcs.modified":
			modified = setting.Value == "true"
		case slices.Contains(levelSettings, setting.Key):
			tool.Level = setting.Key + "=" + setting.Value
		}
	}
	if modified {
		tool.Commit += "+modified"
	}
	return tool
}

// Race reports whether the race detector is compiled in.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

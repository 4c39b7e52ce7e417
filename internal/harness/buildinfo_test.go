package harness

import (
	"runtime/debug"
	"testing"
)

func TestCommit(t *testing.T) {
	revision := debug.BuildSetting{Key: "vcs.revision", Value: "abc123"}
	for _, c := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"(devel)", nil, ""},
		{"v1.2.0-rc-1", nil, ""},
		{"v0.0.0-20261225120000-0123456789ab", nil, "0123456789ab"},
		{"v1.2.0", []debug.BuildSetting{revision}, "abc123"},
		{"v1.2.0+dirty", []debug.BuildSetting{{Key: "vcs.modified", Value: "true"}, revision}, "abc123+modified"},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.version}, Settings: c.settings}
		if got := fromBuild(info).Commit; got != c.want {
			t.Errorf("%s %v: commit %q, want %q", c.version, c.settings, got, c.want)
		}
	}
}

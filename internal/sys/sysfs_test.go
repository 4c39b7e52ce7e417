package sys_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][]int{"": nil, "7": {7}, "0-2,8": {0, 1, 2, 8}, "5, 1-3 ,2-4": {1, 2, 3, 4, 5}, "010": {10}, "65535": {65535},
		"0-7:2": {0, 2, 4, 6}, "1-9:3,8": {1, 4, 7, 8}, "0-8:2/4": {0, 1, 4, 5, 8}} {
		if got, err := sys.ParseList(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("ParseList(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"3-1", "-1", "1-", "1,,2", "a", "0-4294967295", "1-2-3", "+1", "1.5", "1 2", "0-7:0", "0-7:", "3:2", "0-7:3/2", "0-7:-1", strings.Repeat("0-65535,", 99) + "1"} {
		if got, err := sys.ParseList(text); err == nil {
			t.Errorf("ParseList(%.20q) = %v, want an error", text, got)
		}
	}
	for text, want := range map[string][]int{"0": nil, "5": {0, 2}, "1,80000000": {31, 32}, "1" + strings.Repeat(",00000000", 40): {1280}} {
		if got, err := sys.ParseMask(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("ParseMask(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "g", "1,", "100000000", strings.Repeat("0,", 2048) + "1"} {
		if got, err := sys.ParseMask(text); err == nil {
			t.Errorf("ParseMask(%.20q) = %v, want an error", text, got)
		}
	}
}

// roundTrip checks that a parsed set is ascending and survives both syntaxes.
func roundTrip(t *testing.T, ids []int) {
	list, err := sys.ParseList(sys.FormatList(ids))
	if err != nil || !slices.Equal(list, ids) {
		t.Fatalf("%v as a list became %v, %v", ids, list, err)
	}
	mask, err := sys.ParseMask(testutil.Mask(slices.Max(append(list, 0))+1, ids...))
	if err != nil || !slices.Equal(mask, ids) {
		t.Fatalf("%v as a mask became %v, %v", ids, mask, err)
	}
}

func FuzzParseList(f *testing.F) {
	f.Add("0-3,8,2-5")
	f.Add("2047,1024-1030")
	f.Fuzz(func(t *testing.T, text string) {
		if ids, err := sys.ParseList(text); err == nil {
			roundTrip(t, ids)
		}
	})
}

func FuzzParseMask(f *testing.F) {
	f.Add("ff,00000001")
	f.Add("80000000,0,0")
	f.Fuzz(func(t *testing.T, text string) {
		if ids, err := sys.ParseMask(text); err == nil {
			roundTrip(t, ids)
		}
	})
}

func TestCgroups(t *testing.T) {
	const v2 = "30 1 0:2 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"
	for name, c := range map[string]struct{ cgroup, mountinfo, mounts, want string }{
		"version 2":           {"0::/a/b", v2, "", "/cg/a/b /cg/a /cg"},
		"own namespace":       {"0::/", v2, "", "/cg"},
		"outside a namespace": {"0::/../x", v2, "", ""},
		"hybrid": {"3:cpuset:/s\n2:cpu,cpuacct:/a\n0::/b",
			v2 + "31 1 0:3 / /set rw - cgroup cgroup rw,cpuset\n32 1 0:4 / /v1 rw - cgroup cgroup rw,cpu,cpuacct", "", "/v1/a /v1"},
		"a container's subtree": {"2:cpu:/docker/ab/c", "32 1 0:4 /docker/ab /v1 rw - cgroup cgroup rw,cpu", "", "/v1/c /v1"},
		"another subtree":       {"2:cpu:/docker/abc", "32 1 0:4 /docker/ab /v1 rw - cgroup cgroup rw,cpu", "", ""},
		"only proc/mounts":      {"0::/a:b", "", `none /c\040g cgroup2 rw 0 0`, "/c g/a:b /c g"},
		"no mounts saved":       {"0::/a", "", "", "/sys/fs/cgroup/a /sys/fs/cgroup"},
	} {
		root := testutil.SysfsTree{"proc/self/cgroup": c.cgroup, "proc/self/mountinfo": c.mountinfo, "proc/mounts": c.mounts}.Write(t)
		if got := strings.Join(sys.Root(root).Cgroups("cpu"), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

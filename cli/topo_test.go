package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func TestTopoPlacesWorkersOnACapturedMachine(t *testing.T) {
	root := testutil.SysfsServer{Sockets: 4, Cores: 50, Threads: 2, Nodes: 1, Caches: 1}.Tree().Write(t)
	saved := filepath.Join(t.TempDir(), "saved")
	code, text, stderr := invoke(t, "topo", "--sysroot", root, "--capture", saved)
	if code != exitOK || !strings.Contains(text, "150-199,350-399") || strings.Count(text, "\n") > 24 {
		t.Fatalf("exit %d, %s%s", code, text, stderr)
	}
	_, stdout, stderr := invoke(t, "topo", "--sysroot", saved, "--json", "--sockets", "1,3", "--workers", "3", "--place", "spread")
	var got struct {
		Sockets, Cores, Nodes int
		Placement             []int
		CPUs                  []struct{ ID, Socket, Core, Node int }
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err, stderr)
	}
	if got, want := fmt.Sprint(got.Sockets, got.Cores, got.Nodes, got.Placement, got.CPUs[199]), "2 100 2 [50 150 51] {399 3 199 3}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTopoAndDoctorOnASavedMachine(t *testing.T) {
	server := testutil.SysfsServer{Sockets: 2, Cores: 8, Threads: 2, Nodes: 2, Caches: 2}.Tree()
	settings := testutil.SysfsTree{"sys/fs/cgroup/cpu.max": "100000 100000", "sys/devices/system/cpu/smt/active": "1", "proc/sys/kernel/numa_balancing": "1"}
	t.Chdir(server.With(settings).Write(t))
	testutil.Golden(t, "topo-doctor.txt", transcript(t, nil, exitOK, "topo --sysroot . --workers 40 --place spread")+transcript(t, nil, exitOK, "doctor --sysroot ."))
	if _, stdout, _ := invoke(t, "doctor", "--sysroot", ".", "--json"); !json.Valid([]byte(stdout)) || !strings.Contains(stdout, `"quota": 1`) {
		t.Errorf("JSON: %s", stdout)
	}
}

func TestADoctorThatReadNoSettingDoesNotPass(t *testing.T) {
	root := testutil.SysfsTree{"sys/devices/system/cpu/online": "0-1"}.Write(t)
	if code, _, stderr := invoke(t, "doctor", "--sysroot", root); code != exitCannotJudge || !strings.Contains(stderr, "none of the kernel's settings") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func TestMachineCommandsRefuseBadInput(t *testing.T) {
	used := testutil.SysfsTree{"c2c.json": "kept"}.Write(t)
	for want, args := range map[string][]string{
		"1 to 8192":      {"topo", "--workers", "0"},
		"compact, cores": {"topo", "--place", "sprad"},
		"CPU 60000":      {"topo", "--cpus", "60000"},
		"is empty":       {"topo", "--cpus", ""},
		"cannot place":   {"topo", "--place", "none", "--c2c", used},
		"not empty":      {"topo", "--capture", used},
		"saved machine":  {"doctor", "--sysroot", filepath.Join(used, "absent")},
		"--force":        {"c2c", "--out", used},
		"at least 1":     {"c2c", "--parallel", "0"},
	} {
		if code, stdout, stderr := invoke(t, args...); code != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%v: exit %d, stdout %q, stderr %q", args, code, stdout, stderr)
		}
	}
}

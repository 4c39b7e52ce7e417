package testutil

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func needServer(t *testing.T) {
	Long(t)
	if _, err := PostgresBinDir(); err != nil {
		Missing(t, "Debian's postgresql package")
	}
}

func TestClusterIsPrivateAndLeavesNothing(t *testing.T) {
	needServer(t)
	t.Setenv("PGOPTIONS", "-c work_mem=9MB")
	c, err := StartCluster(t.Context(), map[string]string{"work_mem": "7MB", "listen_addresses": "127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()

	got, err := c.SQL(t.Context(), "select current_setting('work_mem'), current_setting('listen_addresses')", nil)
	if err != nil || got != "7MB|" {
		t.Errorf("settings = %q, %v; want work_mem of 7MB and no listening address", got, err)
	}
	if _, err := c.SQL(t.Context(), "select absent", nil); err == nil || !strings.Contains(err.Error(), `"absent"`) {
		t.Errorf("a bad statement gave %v, want the server's complaint", err)
	}

	if err := c.Stop(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(c.Dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the directory outlived Stop: %v", err)
	}
}

func TestBadSettingIsNamed(t *testing.T) {
	needServer(t)
	c, err := StartCluster(t.Context(), map[string]string{"no_such_setting": "1"})
	if err == nil {
		c.Stop()
		t.Fatal("the server started")
	}
	if !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("the error does not name the setting: %v", err)
	}
}

func TestNewestServerIsChosen(t *testing.T) {
	root := t.TempDir()
	if _, err := newestUnder(root); !errors.Is(err, ErrNoPostgres) {
		t.Errorf("an empty directory gave %v", err)
	}
	for version, program := range map[string]string{"9.6": "postgres", "15": "postgres", "17": "psql"} {
		bin := filepath.Join(root, version, "bin")
		if err := errors.Join(os.MkdirAll(bin, 0o755), os.WriteFile(filepath.Join(bin, program), nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := newestUnder(root); got != filepath.Join(root, "15", "bin") {
		t.Errorf("chose %q, %v; want version 15", got, err)
	}
}

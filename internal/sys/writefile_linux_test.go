package sys

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A limit on the size of files fails a write half way, as a full disk does.
func TestAFailedWriteLeavesTheOldFileOrNone(t *testing.T) {
	dir := t.TempDir()
	old, link := filepath.Join(dir, "old"), filepath.Join(dir, "link")
	if err := os.Symlink("old", link); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{old, link, os.DevNull} {
		if err := WriteFile(path, []byte(path)); err != nil {
			t.Fatal(err)
		}
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	const most = 1 << 20
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: most, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
	for _, path := range []string{old, filepath.Join(dir, "new")} {
		if err := WriteFile(path, make([]byte, 2*most)); err == nil || !strings.Contains(err.Error(), path+": file too large") {
			t.Errorf("writing %s gave %v", path, err)
		}
	}
	left, _ := os.ReadDir(dir)
	if content, _ := os.ReadFile(old); string(content) != link || len(left) != 2 {
		t.Errorf("the old file holds %.100q, and the directory %v", content, left)
	}
}

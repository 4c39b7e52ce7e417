package baseline

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// checkOut fills dir with the files of a commit and of its submodules. It returns
// the submodules that this clone cannot supply, which a build may well not need.
//
// git works from r's own objects, so that a partial clone fetches what it lacks, but
// with an index of its own, so that r's work tree and index are not touched.
func (r Repository) checkOut(ctx context.Context, commit, dir string) (lacking []string, err error) {
	gitDir, err := r.git(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	return checkOutFrom(ctx, strings.TrimSpace(gitDir), string(r), commit, dir)
}

// checkOutFrom is [Repository.checkOut] for a git directory whose files are now in today.
func checkOutFrom(ctx context.Context, gitDir, today, commit, dir string) (lacking []string, err error) {
	scratch, err := os.MkdirTemp("", "atomstress-index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	git := func(args ...string) (string, error) {
		return execute(ctx, dir, []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}, "git", append([]string{
			"-c", "core.hooksPath=" + os.DevNull, "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false",
		}, args...)...)
	}
	if _, err := git("read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		return nil, err
	}
	entries, err := git("ls-tree", "-r", "-z", commit)
	for entry := range strings.SplitSeq(entries, "\x00") {
		link, isSubmodule := strings.CutPrefix(entry, "160000 commit ")
		if !isSubmodule {
			continue
		}
		id, path, _ := strings.Cut(link, "\t")
		missing := []string{"."}
		// git keeps a submodule's objects after it has been moved or removed.
		for _, candidate := range []string{filepath.Join(today, path, ".git"), filepath.Join(gitDir, "modules", path)} {
			if inner, err := checkOutFrom(ctx, candidate, filepath.Join(today, path), id, filepath.Join(dir, path)); err == nil {
				missing = inner
				break
			}
		}
		for _, inner := range missing {
			lacking = append(lacking, filepath.Join(path, inner))
		}
	}
	return lacking, err
}

package baseline

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// WorkTreeCommit returns HEAD of the working directory's repository, marked if the
// source differs from it, or "" if there is none.
func WorkTreeCommit(ctx context.Context) string {
	repo, err := OpenRepository(ctx, ".")
	if err != nil {
		return ""
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return ""
	}
	changed, err := repo.git(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no", "--", ":!*.jsonl")
	added, addedErr := repo.git(ctx, "ls-files", "--others", "--exclude-standard", "--", "*.go", "*.s", "*testdata/*")
	if err != nil || addedErr != nil || changed+added != "" {
		return head + "+modified"
	}
	return head
}

// CheckOutHere fills tree with a commit's files, and returns the folder in it that
// stands for the working directory. The caveats are as [Build.Caveats].
func (r Repository) CheckOutHere(ctx context.Context, commit, tree string) (dir string, caveats []string, err error) {
	prefix, err := Repository(".").git(ctx, "rev-parse", "--show-prefix")
	if err == nil {
		_, err = r.checkOut(ctx, commit, tree)
	}
	if dir = filepath.Join(tree, strings.TrimSuffix(prefix, "\n")); err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return "", nil, fmt.Errorf("commit %.12s cannot be checked out: %w", commit, err)
	}
	s := source{repo: r, tree: tree, inner: filepath.Clean(strings.TrimSuffix(prefix, "\n"))}
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(s.dir(), name))
		return err == nil
	}
	for !has("go.mod") && s.inner != "." {
		s.inner = filepath.Dir(s.inner)
	}
	if !has("go.mod") || has("vendor/modules.txt") {
		return dir, nil, nil
	}
	var mod goMod
	text, err := s.editModule(ctx, "-json", "go.mod")
	if err == nil {
		err = json.Unmarshal([]byte(text), &mod)
	}
	for _, replaced := range mod.Replace {
		s.dependencies = append(s.dependencies, replaced.Old.Path)
	}
	if err == nil {
		err = s.followReplacements(ctx, mod)
	}
	return dir, s.Caveats, err
}

// FindStored returns the working directory's repository, and in it a commit that a result records.
func FindStored(ctx context.Context, commit string) (Repository, string, error) {
	repo, err := OpenRepository(ctx, ".")
	if err != nil {
		return "", "", err
	}
	commit, err = repo.stored(ctx, commit)
	return repo, commit, err
}

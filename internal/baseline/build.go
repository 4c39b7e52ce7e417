package baseline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// keptBuilds is enough for a bisection and the baselines beside it.
const keptBuilds = 16

// Build is a program in the cache.
type Build struct {
	Path string
	// Caveats say what in it is not as it was at the commit.
	Caveats []string
}

// Build builds p at a commit of repo, unless the cache has it. It calls announce
// before it compiles.
func (p Program) Build(ctx context.Context, repo Repository, commit string, announce func()) (Build, error) {
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "atomstress", "builds"); err == nil {
		err = os.MkdirAll(cache, 0o777)
	}
	if err != nil {
		return Build{}, fmt.Errorf("no place to keep builds (%w); set XDG_CACHE_HOME to a writable directory", err)
	}
	// Beside the cache, so that a finished build is moved into it whole.
	scratch, err := os.MkdirTemp(filepath.Dir(cache), "building-")
	if err != nil {
		return Build{}, err
	}
	defer os.RemoveAll(scratch)
	tree := filepath.Join(scratch, "source")
	if err := errors.Join(os.Mkdir(tree, 0o777), repo.checkOut(ctx, commit, tree)); err != nil {
		return Build{}, err
	}
	s := source{Program: p, repo: repo, tree: tree}
	s.env = append(slices.Clone(p.env), "GOWORK=")
	if err := s.prepare(ctx); err != nil {
		return Build{}, err
	}
	key, err := s.key(ctx, commit)
	if err != nil {
		return Build{}, err
	}
	b := Build{Path: filepath.Join(cache, fmt.Sprintf("%.12s-%.16s", commit, key)), Caveats: s.caveats}
	if os.Chtimes(b.Path, time.Now(), time.Now()) == nil {
		return b, nil
	}
	announce()
	built := filepath.Join(scratch, "program")
	if _, err := s.goCommand(ctx, s.dir(), "build", "-buildvcs=true", "-o", built, s.pkg); err != nil {
		return Build{}, fmt.Errorf("commit %.12s does not build: %w", commit, err)
	}
	prune(cache)
	return b, os.Rename(built, b.Path)
}

// source is a commit that has been checked out to be built.
type source struct {
	Program
	repo Repository
	// tree is the checkout, and inner the module's place in it and in repo.
	tree, inner string
	// caveats is not empty if any of today's code goes into the build.
	caveats []string
}

func (s *source) dir() string      { return filepath.Join(s.tree, s.inner) }
func (s *source) todayDir() string { return filepath.Join(string(s.repo), s.inner) }

type goMod struct {
	Module  struct{ Path string }
	Replace []struct {
		Old, New struct{ Path, Version string }
	}
}

func (s *source) editModule(ctx context.Context, args ...string) (string, error) {
	return execute(ctx, s.dir(), s.env, "go", append([]string{"mod", "edit"}, args...)...)
}

func (s *source) prepare(ctx context.Context) error {
	files, err := Repository(s.tree).Git(ctx, "ls-files", "-z", ":(glob)**/go.mod")
	if err != nil {
		return err
	}
	for file := range strings.SplitSeq(strings.TrimSuffix(files, "\x00"), "\x00") {
		s.inner = filepath.Dir(file)
		var mod goMod
		if text, err := s.editModule(ctx, "-json", "go.mod"); err != nil || json.Unmarshal([]byte(text), &mod) != nil || mod.Module.Path != s.module {
			continue
		}
		if err := s.followReplacements(ctx, mod); err != nil {
			return err
		}
		return s.graftIfOlder(ctx)
	}
	return errors.Join(ctx.Err(), fmt.Errorf("the commit holds no module %s; run this in the repository that the program is built from", s.module))
}

// followReplacements keeps a path that leads out of the repository working.
func (s *source) followReplacements(ctx context.Context, mod goMod) error {
	for _, r := range mod.Replace {
		target := r.New.Path
		if r.New.Version != "" || !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(s.inner, target)) {
			continue
		}
		s.caveats = append(s.caveats, fmt.Sprintf("%s is replaced by a directory that the commit does not hold, so both builds have it as it is today.", r.Old.Path))
		if !filepath.IsAbs(target) {
			replaced := strings.TrimSuffix(r.Old.Path+"@"+r.Old.Version, "@")
			if _, err := s.editModule(ctx, "-replace="+replaced+"="+filepath.Join(s.todayDir(), target)); err != nil {
				return err
			}
		}
	}
	return nil
}

// key sums up all that a build depends on. Today's code is known by the program
// that was built from it.
func (s *source) key(ctx context.Context, commit string) (string, error) {
	toolchain, err := execute(ctx, s.dir(), s.env, "go", "env", "GOVERSION", "GOFLAGS")
	today := ""
	if err == nil && len(s.caveats) > 0 {
		if today, err = os.Executable(); err == nil {
			today, err = fileChecksum(today)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, commit, s.pkg, s.flags, s.env, toolchain, today))), err
}

// prune makes room for one more build. It may fail: that only costs space.
func prune(cache string) {
	entries, _ := os.ReadDir(cache)
	var builds []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			builds = append(builds, info)
		}
	}
	slices.SortFunc(builds, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, stale := range builds[min(len(builds), keptBuilds-1):] {
		os.Remove(filepath.Join(cache, stale.Name()))
	}
}

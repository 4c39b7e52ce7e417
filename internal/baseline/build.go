package baseline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/text"
)

// keptBuilds is enough for a bisection and the baselines beside it.
const keptBuilds = 16

// Build is a program in the cache.
type Build struct {
	Path, Commit string
	// Caveats say what in it is not as it was at the commit.
	Caveats []string
	// Outside lists the modules, other than atomstress, that are today's because
	// they lie outside the repository.
	Outside []string
}

// Rebuild builds the running program at a commit that a result records, in the
// repository that holds the first of dirs to be in one. The result supplies the
// commit's id and nothing else: what is built, and how, comes from the program.
func Rebuild(ctx context.Context, commit string, announce func(commit string), dirs ...string) (Build, error) {
	if err := CheckStored(commit); err != nil {
		return Build{}, err
	}
	repo, err := OpenRepository(ctx, dirs...)
	if err != nil {
		return Build{}, err
	}
	if commit, err = repo.stored(ctx, commit); err != nil {
		return Build{}, err
	}
	return repo.Build(ctx, commit, announce)
}

// Build builds the running program at a commit, unless the cache has it. It calls
// announce before it compiles.
func (r Repository) Build(ctx context.Context, commit string, announce func(commit string)) (Build, error) {
	p, err := running()
	if err != nil {
		return Build{}, err
	}
	return p.build(ctx, r, commit, announce)
}

func (p program) build(ctx context.Context, repo Repository, commit string, announce func(string)) (Build, error) {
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
	s := source{program: p, Build: Build{Commit: commit}, repo: repo, tree: filepath.Join(scratch, "source")}
	s.env = append(slices.Clone(p.env), "GOWORK=")
	lacking, err := repo.checkOut(ctx, commit, s.tree)
	if err != nil {
		return Build{}, fmt.Errorf("commit %.12s cannot be checked out: %w", commit, err)
	}
	if err = s.prepare(ctx); err == nil {
		err = s.compile(ctx, cache, announce)
	}
	if err != nil && len(lacking) > 0 {
		err = fmt.Errorf("%w; the clone lacks that commit's version of the submodule %s: run git submodule update --init --recursive, and git fetch in it", err, text.List(lacking))
	}
	return s.Build, err
}

// source is a commit that has been checked out to be built.
type source struct {
	program
	Build
	repo Repository
	// tree is the checkout, and inner the module's place in it and in repo.
	tree, inner string
	// usesToday reports that some of today's files go into the build.
	usesToday bool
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
	mod, err := s.findModule(ctx)
	if err != nil {
		return err
	}
	// A vendored module holds what its replacements were at the commit.
	if _, err := os.Stat(filepath.Join(s.dir(), "vendor", "modules.txt")); err != nil {
		if err := s.followReplacements(ctx, mod); err != nil {
			return err
		}
	}
	if err := s.chooseProfile(); err != nil {
		return err
	}
	return s.graftIfOlder(ctx)
}

// findModule sets inner, to the shallowest place that has the program's module.
func (s *source) findModule(ctx context.Context) (goMod, error) {
	var dirs []string
	err := fs.WalkDir(os.DirFS(s.tree), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "go.mod" {
			dirs = append(dirs, filepath.Dir(path))
		}
		return err
	})
	slices.SortStableFunc(dirs, func(a, b string) int { return len(a) - len(b) })
	for _, s.inner = range dirs {
		var mod goMod
		if text, err := s.editModule(ctx, "-json", "go.mod"); err == nil && json.Unmarshal([]byte(text), &mod) == nil && mod.Module.Path == s.module {
			return mod, nil
		}
	}
	return goMod{}, errors.Join(err, ctx.Err(), fmt.Errorf("the commit holds no module %s; run this in the repository that the program is built from", s.module))
}

// followReplacements points each replacement by a directory at the commit's copy
// of that directory, or at today's if it lies outside the repository.
func (s *source) followReplacements(ctx context.Context, mod goMod) error {
	for _, r := range mod.Replace {
		target := r.New.Path
		if r.New.Version != "" || !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(s.inner, target)) {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(s.todayDir(), target)
		}
		if real, err := filepath.EvalSymlinks(target); err == nil {
			target = real // git names its work tree without links.
		}
		if within, err := filepath.Rel(string(s.repo), target); err == nil && filepath.IsLocal(within) {
			target = filepath.Join(s.tree, within)
		} else if slices.Contains(s.dependencies, r.Old.Path) {
			s.usesToday = true
			s.Caveats = append(s.Caveats, fmt.Sprintf("%s is replaced by a directory that the commit does not hold, so both builds have it as it is today.", r.Old.Path))
			if r.Old.Path != ownModule {
				s.Outside = append(s.Outside, r.Old.Path)
			}
		}
		if _, err := s.editModule(ctx, "-replace="+strings.TrimSuffix(r.Old.Path+"@"+r.Old.Version, "@")+"="+target); err != nil {
			return err
		}
	}
	return nil
}

// chooseProfile has the commit optimized as the running program was. A default.pgo
// beside the main package is source like any other, and each commit has its own.
func (s *source) chooseProfile() error {
	const usual = "default.pgo"
	own, err := os.Stat(filepath.Join(s.todayDir(), strings.TrimPrefix(s.pkg, s.module), usual))
	used, usedErr := os.Stat(s.profile)
	choice := "auto"
	switch {
	case s.profile == "" && err == nil:
		choice = "off"
	case s.profile == "" || err == nil && (s.profile == usual || usedErr == nil && os.SameFile(own, used)):
	case usedErr != nil && filepath.Base(s.profile) == usual: // It was built in another folder.
	case usedErr != nil:
		return fmt.Errorf("this program was built with -pgo=%s, which the other build needs too: %w", s.profile, usedErr)
	default:
		if choice, err = filepath.Abs(s.profile); err != nil {
			return err
		}
		s.usesToday = true
	}
	s.flags = append(slices.Clone(s.flags), "-pgo="+choice)
	return nil
}

// compile sets Path.
func (s *source) compile(ctx context.Context, cache string, announce func(string)) error {
	key, err := s.key(ctx)
	if err != nil {
		return err
	}
	if s.Path = filepath.Join(cache, fmt.Sprintf("%.12s-%.16s", s.Commit, key)); os.Chtimes(s.Path, time.Now(), time.Now()) == nil {
		return nil
	}
	announce(s.Commit)
	built := filepath.Join(filepath.Dir(s.tree), "program")
	if _, err := s.goCommand(ctx, s.dir(), "build", "-buildvcs=false", "-o", built, s.pkg); err != nil {
		return fmt.Errorf("commit %.12s does not build: %w", s.Commit, err)
	}
	prune(cache)
	return os.Rename(built, s.Path)
}

// key sums up all that a build depends on. Today's files are known by the program
// that was built from them.
func (s *source) key(ctx context.Context) (string, error) {
	toolchain, err := execute(ctx, s.dir(), s.env, "go", "env", "GOVERSION", "GOFLAGS")
	today := ""
	if err == nil && s.usesToday {
		if today, err = os.Executable(); err == nil {
			today, err = fileChecksum(today)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, s.Commit, s.pkg, s.flags, s.env, toolchain, today))), err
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

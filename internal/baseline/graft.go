package baseline

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/harness"
)

const ownModule = "github.com/atomstress/atomstress"

//go:embed graft_main.go.txt
var graftMain []byte

// pastPaths moves a commit's packages to the module "past", in Go and in assembly.
var pastPaths = strings.NewReplacer(`"`+ownModule+"/", `"past/`, "github·com∕atomstress∕atomstress∕", "past∕")

// graftIfOlder deals with a commit of atomstress that has an earlier harness.
// Two harnesses give equal code unequal figures, so the commit's scenarios, and
// the locks and atomics under them, are linked to today's harness instead. They
// need only the public interface that any user's scenario has.
func (s *source) graftIfOlder(ctx context.Context) error {
	if s.module != ownModule {
		return nil
	}
	line, _ := s.repo.git(ctx, "grep", "-hE", "^const (Harness|Version) = [0-9]+$", s.Commit, "--", "*/buildinfo.go", "*/harness/*.go")
	var name string
	var version int
	if _, err := fmt.Sscanf(line, "const %s = %d", &name, &version); err != nil || version >= harness.Version {
		return ctx.Err()
	}
	err := filepath.WalkDir(s.dir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains([]string{".go", ".s", ".h"}, filepath.Ext(path)) {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(pastPaths.Replace(string(text))), 0o666)
	})
	then, thenErr := os.ReadFile(filepath.Join(s.dir(), "go.sum"))
	now, nowErr := os.ReadFile(filepath.Join(s.todayDir(), "go.sum"))
	if err := errors.Join(err, thenErr, nowErr); err != nil {
		return err
	}
	main := filepath.Join(s.dir(), "graft")
	_, err = s.editModule(ctx, "-module=past", "-require="+ownModule+"@v0.0.0", "-replace="+ownModule+"="+s.todayDir())
	s.pkg, s.flags = "past/graft", append(slices.Clone(s.flags), "-mod=mod")
	s.usesToday = true
	s.Caveats = append(s.Caveats, fmt.Sprintf("The commit has harness %d, so its scenarios, locks and atomics run under today's. A change to a scenario's own workload counts as a change in speed.", version))
	return errors.Join(err, os.WriteFile(filepath.Join(s.dir(), "go.sum"), append(then, now...), 0o666),
		os.Mkdir(main, 0o777), os.WriteFile(filepath.Join(main, "main.go"), graftMain, 0o666))
}

package baseline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// Repository is the top directory of a git work tree.
type Repository string

// OpenRepository returns the repository that holds the first of dirs to be in one.
func OpenRepository(ctx context.Context, dirs ...string) (Repository, error) {
	var failure error
	for _, dir := range dirs {
		root, err := Repository(dir).git(ctx, "rev-parse", "--show-toplevel")
		if err == nil {
			return Repository(strings.TrimSpace(root)), nil
		}
		if failure = err; errors.Is(err, exec.ErrNotFound) {
			return "", errors.New("git is not on the PATH; install it")
		}
	}
	return "", fmt.Errorf("run this inside a git clone of the program's source (%w)", failure)
}

// git runs git in r and returns what it printed.
func (r Repository) git(ctx context.Context, args ...string) (string, error) {
	return execute(ctx, string(r), nil, "git", args...)
}

// Resolve returns the id of the commit that the user named.
func (r Repository) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err == nil || ctx.Err() != nil {
		return strings.TrimSpace(id), err
	}
	if r.shallow(ctx) {
		return "", fmt.Errorf("this clone is shallow and has no commit %q; run git fetch --unshallow, or check out with fetch-depth: 0", revision)
	}
	return "", fmt.Errorf("the repository has no commit %q; fetch it, if a rebase or squash has not dropped it", revision)
}

func (r Repository) shallow(ctx context.Context) bool {
	answer, _ := r.git(ctx, "rev-parse", "--is-shallow-repository")
	return strings.TrimSpace(answer) == "true"
}

var commitID = regexp.MustCompile(`\A[0-9a-f]{7,64}\z`)

// CheckStored says why a commit, as a result records it, cannot be rebuilt.
func CheckStored(commit string) error {
	const remedy = "commit your changes, measure again and save with baseline save --force"
	id, modified := strings.CutSuffix(commit, "+modified")
	switch {
	case commit == "":
		return errors.New("the baseline does not know its commit; save it again with baseline save --force --commit REVISION")
	case !commitID.MatchString(id):
		return fmt.Errorf("the baseline's commit, %.80q, is not a hexadecimal id; restore the file, or %s", commit, remedy)
	case modified:
		return fmt.Errorf("the baseline was measured with uncommitted changes to %.12s, which git cannot bring back; %s", id, remedy)
	}
	return nil
}

// stored is [Repository.Resolve] for a commit that comes from a file.
func (r Repository) stored(ctx context.Context, commit string) (string, error) {
	if err := CheckStored(commit); err != nil {
		return "", err
	}
	id, err := r.Resolve(ctx, commit)
	if err == nil && !strings.HasPrefix(id, commit) {
		return "", fmt.Errorf("the baseline's commit %s is a branch or tag here, and not a commit's id; save it again with --commit", commit)
	}
	return id, err
}

// execute keeps out the variables with which a hook would turn git, and go with
// it, on the user's own work tree and index.
func execute(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = dir
	command.Env = append(slices.DeleteFunc(command.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	}), env...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if said := strings.TrimSpace(stderr.String()); err != nil && said != "" {
		err = fmt.Errorf("%s: %.1500s", program, said)
	}
	return string(out), err
}

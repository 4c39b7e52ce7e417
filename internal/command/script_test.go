package command

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func shellOutput(t *testing.T, command string, values map[string]string) string {
	t.Helper()
	s, err := fill(command, values)
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.Command(testutil.Program(t, "sh"), "-c", s.Text)
	shell.Dir, shell.Env = t.TempDir(), append(shell.Environ(), s.Values...)
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", s.Text, err, out)
	}
	return string(out)
}

func TestValuesStayTextWhereverTheyStand(t *testing.T) {
	for _, value := range []string{"", "a  b", "$(echo no) `echo no` $HOME; echo no", `it's "so" \n \`, "/* ~ {x} {workers}", "a\nEND\nb"} {
		for _, command := range []string{
			`printf '<%s>' {x}`, `printf '<%s>' "{x}"`, `printf '<%s>' '{x}'`, `printf %s 'é<{x}>' | cut -c1- | sed 's/^é//'`,
			`printf %s "$(printf '<%s>' {x})"`, "printf %s \"`printf '<%s>' {x}`\"", `printf %s "$(printf '<%s>' '{x}')"`,
			`printf '<%s>' "${unset:-{x}}"`, "# it's a comment\nprintf '<%s>' {x}", `: \' "'"; v={x}; printf '<%s>' "$v"`,
			"cat <<END\n<{x}>\nEND", "cat <<END | cat\n$(printf '<%s>' {x})\nEND", `sh -c 'printf "<%s>" "$1"' sh {x}`,
		} {
			if got := shellOutput(t, command, map[string]string{"x": value, "workers": "2"}); strings.TrimSuffix(got, "\n") != "<"+value+">" {
				t.Errorf("%s with %q printed %q", command, value, got)
			}
		}
	}
}

func TestOnlyDeclaredPlaceholdersAreFilled(t *testing.T) {
	for command, want := range map[string]string{
		`echo a b | awk '{print $2, {workers}}'`:             "b 2",
		`workers=9; echo ${workers} \{workers} {other} {} {`: "9 {workers} {other} {} {",
		`echo $(({workers}*3)) "$(( {workers} + 1 ))"`:       "6 3",
		`v=a; echo $v{workers} {workers}>f; cat f`:           "a2 2",
	} {
		if got := shellOutput(t, command, map[string]string{"workers": "2"}); got != want+"\n" {
			t.Errorf("%s printed %q, want %q", command, got, want)
		}
	}
	for _, command := range []string{`echo $(({x}))`, "cat <<'END'\n{x}\nEND", `echo '{x}`} {
		if s, err := fill(command, map[string]string{"x": "y=1"}); err == nil {
			t.Errorf("%s became %s", command, s.Text)
		}
	}
}

func FuzzFill(f *testing.F) {
	f.Add("a \"{x}\" '{x}' $(b {x}) <<E\n{x}\nE")
	f.Fuzz(func(t *testing.T, command string) {
		const value = "\x01value\x02"
		if s, _ := fill(command, map[string]string{"x": value}); strings.Count(s.Text, value) > strings.Count(command, value) {
			t.Errorf("the value entered %q", s.Text)
		}
	})
}

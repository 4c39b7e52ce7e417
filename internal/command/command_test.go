package command

import (
	"math"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/atomstress/atomstress/internal/testutil"
)

func shellOutput(t *testing.T, command string, values map[string]string) string {
	t.Helper()
	s, err := Fill(command, values)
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
		if s, err := Fill(command, map[string]string{"x": "y=1"}); err == nil {
			t.Errorf("%s became %s", command, s.Text)
		}
	}
}

func FuzzFill(f *testing.F) {
	f.Add("a \"{x}\" '{x}' $(b {x}) <<E\n{x}\nE")
	f.Fuzz(func(t *testing.T, command string) {
		const value = "\x01value\x02"
		if s, _ := Fill(command, map[string]string{"x": value}); strings.Count(s.Text, value) > strings.Count(command, value) {
			t.Errorf("the value entered %q", s.Text)
		}
	})
}

func TestRateIsTheLastWholeMatch(t *testing.T) {
	const refused = -1
	for _, c := range []struct {
		pattern, printed string
		want             float64
	}{
		{`tps = ([0-9.]+)`, "tps = 1\ntps = 2.5 (without)\ndone\n", 2.5},
		{`tps = ([0-9.]+)`, "tps = 1, tps = 3, and so on", 3},
		{`^(\d+)$`, "10\r20\r\n", 20},
		{`=(\S+)`, "r=1.5e-6", 1.5e-6},
		{`^a,(\d+),`, "a,12,34", 12},
		{`(\d+) ops`, "took 5, 0 ops", 0},
		{`(\d+) ops`, strings.Repeat("x", 5*longestLine) + " 7 ops\n" + strings.Repeat("y\n", shownBytes*4), 7},
		{`tps = ([0-9.]+)`, "tps = 1,234.5", refused},
		{`tps = ([0-9.]+)`, "tps = 1.5e+06", refused},
		{`tps = (\d+)`, "tps = 1.5", refused},
		{`([0-9.]+) ops`, "1,234 ops", refused},
		{`([0-9.]+) ops`, "1e+06 ops", refused},
		{`([0-9.]+) ops`, "-3 ops", refused},
		{`=(\S+)`, "r=NaN", refused},
		{`=(\S+)`, "r=inf", refused},
		{`=(\S+)`, "r=-1", refused},
		{`=(\S+)`, "r=1e-30", refused},
		{`r(\d)?`, "r", refused},
		{`(\d+)`, "", refused},
	} {
		for _, size := range []int{3, 32 << 10} {
			o := output{pattern: regexp.MustCompile(c.pattern)}
			for rest := c.printed; rest != ""; rest = rest[min(size, len(rest)):] {
				o.Write([]byte(rest[:min(size, len(rest))]))
				if len(o.line) > 2*longestLine || len(o.tail) > 2*shownBytes {
					t.Fatalf("%d and %d bytes are held", len(o.line), len(o.tail))
				}
			}
			if got, err := o.rate(); (err != nil) != (c.want == refused) || err == nil && got != c.want {
				t.Errorf("%s in %.40q: %v, %v; want %v", c.pattern, c.printed, got, err, c.want)
			}
		}
	}
}

func TestAnyRateSurvivesWholeNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := Report{
			Rate: math.Pow(10, rapid.Float64Range(math.Log10(leastRate), math.Log10(mostRate)).Draw(t, "exponent")),
			Took: time.Duration(rapid.Int64Range(int64(200*time.Microsecond), int64(24*time.Hour)).Draw(t, "took")),
		}
		if o := r.Outcome(); o.Time <= 0 || math.Abs(o.Rate()/r.Rate-1) > 1e-5 {
			t.Fatalf("%g became %d in %v", r.Rate, o.Ops, o.Time)
		}
	})
}

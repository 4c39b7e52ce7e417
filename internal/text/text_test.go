package text

import (
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func TestFormats(t *testing.T) {
	for _, test := range [][2]string{
		{SI(0), "0"}, {SI(0.01234), "0.0123"}, {SI(999.4), "999"}, {SI(999.6), "1.00k"}, {SI(40.617e6), "40.6M"},
		{SI(99.96e6), "100M"}, {SI(1e9), "1.00G"}, {SI(math.NaN()), None}, {SI(math.Inf(1)), None},
		{Nanoseconds(12), "12.0 ns"}, {Nanoseconds(999.7), "1.00 µs"}, {Nanoseconds(4.567e6), "4.57 ms"}, {Nanoseconds(2e12), "2000 s"},
		{Percent(0.152), "+15.2%"}, {Percent(-0.03), "-3.0%"}, {Percent(-1e-6), "+0.0%"}, {Percent(25), "+2500%"},
		{Ratio(1.1524), "1.152"}, {Ratio(25.63), "25.6"}, {Ratio(math.NaN()), None},
		{Count(1, "worker"), "1 worker"}, {Count(2, "process"), "2 processes"},
		{List(nil), ""}, {List([]string{"a", "b", "c"}), "a, b and c"},
		{Plain("é\x1b[2J\n\u202e\u009b"), `é\x1b[2J\n\u202e\u009b`}, {Plain("\xff"), `\ufffd`},
		{Markdown("<b>&|*[a](b)\n"), `&lt;b&gt;&amp;\|\*\[a\](b)\\n`},
		{Cell("=1+1"), "'=1+1"}, {Cell(" @x"), "' @x"}, {Cell("a=1"), "a=1"}, {Cell(""), ""},
		{FileName("../../etc/x"), "_.._etc_x"}, {FileName(`C:\x`), "C__x"}, {FileName(".."), "unnamed"}, {FileName("fetch-or"), "fetch-or"},
		{FileName(strings.Repeat("é", 300)), strings.Repeat("_", 100)},
		{Bytes(83.9e6), "83.9 MB"}, {Clip("锁锁锁锁", 5), "锁…锁"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestShellWordsSurviveAShell(t *testing.T) {
	words := []string{"plain", "", "a b", "it's", `<b>&"=1+1`, "$HOME", "1..8*2", "~", `\`, "#"}
	out, err := exec.Command(testutil.Program(t, "sh"), "-c", `printf '%s\n' `+Shell(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"); err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v", got, err)
	}
}

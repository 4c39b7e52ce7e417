package locktest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// complaint keeps what Explore has to say.
type complaint struct {
	testing.TB
	text string
}

func (c *complaint) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestExploreUnderGoTest(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	never := make(chan struct{})
	defer close(never)
	for want, build := range map[string]func() Program{
		"": func() Program {
			meet := make(chan bool)
			return Program{Actors: []func(){func() { meet <- true }, func() { <-meet }}}
		},
		"wrong sum":       func() Program { return Program{Check: func() error { return errors.New("wrong sum") }} },
		"panic: ouch":     func() Program { return Program{Actors: []func(){func() { <-never }, func() { panic("ouch") }}} },
		"hang: no worker": func() Program { return Program{Actors: []func(){func() { <-never }}} },
	} {
		patience := time.Minute
		if want == "hang: no worker" {
			patience = time.Millisecond
		}
		said := &complaint{TB: t}
		if Explore(said, build, For(time.Millisecond), Patience(patience)); !strings.Contains(said.text, want) || want == "" && said.text != "" {
			t.Errorf("got %q, want %q", said.text, want)
		}
	}
}

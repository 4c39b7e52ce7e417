package explore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

// process is how a rewritten test program is run.
type process struct {
	ctx                   context.Context
	program, dir, scratch string
	short                 bool
}

// firstUses is how many new processes a target gets if it can also be searched in one.
const firstUses = 1000

// explore searches a test, and has each fault happen again in a process that has run nothing else.
func (p process) explore(name string, settings findings.Settings) (*findings.Test, error) {
	start := time.Now()
	test, err := p.run(name, settings)
	if err != nil || settings.Replay != nil {
		return test, err
	}
	for i := range test.Targets {
		if err := p.confirm(name, &test.Targets[i], settings); err != nil {
			return nil, err
		}
	}
	err = p.exploreFirstUse(test, settings, start.Add(settings.Time))
	test.Seconds = time.Since(start).Seconds()
	return test, err
}

// confirm replaces a target's fault by that of a traced replay.
func (p process) confirm(name string, target *findings.Target, settings findings.Settings) error {
	found := target.Fault
	if found == nil {
		return nil
	}
	schedule := found.Schedule
	settings.Time = max(settings.Time, settings.Patience) // A trace is slow, and a fault is worth the wait.
	for settings.Replay = &schedule; ; schedule.Warm = true {
		again, err := p.run(name, settings)
		if err != nil {
			return err
		}
		if target.Fault = again.Targets[0].Fault; target.Fault != nil {
			target.Obstacle = ""
			return nil
		}
		if schedule.Warm || len(schedule.Detours) == 0 && schedule.Seed == 0 {
			break
		}
	}
	if target.KeepsState && target.NewProcesses == 0 {
		target.OnlyOnce, target.All, target.Preemptions = true, false, -1
	} else {
		target.Obstacle = fmt.Sprintf("a schedule ended in a %s that a new process did not repeat: %s\n"+
			"The test keeps state from run to run, or depends on something that is not controlled; explore it without that.", found.Kind, strings.TrimSpace(found.Message))
	}
	return nil
}

// exploreFirstUse runs random schedules, each in a new process, of the targets
// that keep state in package-level variables. No other schedule finds those as they start.
func (p process) exploreFirstUse(test *findings.Test, settings findings.Settings, end time.Time) error {
	for round, open := 0, true; open && round < settings.Random; round++ {
		open = false
		for i := range test.Targets {
			t := &test.Targets[i]
			if !t.KeepsState || t.Fault != nil || t.Obstacle != "" || t.Skipped || !t.OnlyOnce && round >= firstUses || time.Now().After(end) {
				continue
			}
			orders := settings
			orders.FirstUse, orders.Seed, orders.Time, open = t.Name, settings.Seed+uint64(round), time.Until(end), true
			one, err := p.run(test.Name, orders)
			if err != nil {
				return err
			}
			test.Runs++
			t.NewProcesses += one.Targets[0].NewProcesses
			if t.Fault = one.Targets[0].Fault; t.Fault != nil {
				t.Fault.Schedule = p.shorten(test.Name, t.Fault, settings)
				if err := p.confirm(test.Name, t, settings); err != nil {
					return err
				}
			} else if time.Now().Before(end) {
				t.Obstacle = one.Targets[0].Obstacle
			}
		}
	}
	return nil
}

func (p process) shorten(name string, fault *findings.Fault, settings findings.Settings) findings.Schedule {
	return fault.Schedule.Shorten(time.Now().Add(settings.Shortening()), func(shorter findings.Schedule) *findings.Fault {
		settings.Replay, settings.Untraced = &shorter, true
		again, err := p.run(name, settings)
		if err != nil || again.Targets[0].Fault == nil || again.Targets[0].Fault.Kind != fault.Kind {
			return nil
		}
		return again.Targets[0].Fault
	})
}

func (p process) run(name string, settings findings.Settings) (*findings.Test, error) {
	settings.File = filepath.Join(p.scratch, "findings.json")
	defer os.Remove(settings.File)
	// The test holds itself to its time. This is for a TestMain or an init that does not return.
	ctx, cancel := context.WithTimeout(p.ctx, settings.Time+settings.Shortening()+min(settings.Patience, time.Hour))
	defer cancel()
	command := exec.CommandContext(ctx, p.program, "-test.run=^"+name+"$", fmt.Sprint("-test.short=", p.short))
	var output lastBytes
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = p.dir, &output, &output, time.Second
	limits := settings
	limits.Replay, limits.FirstUse, limits.File = nil, "", ""
	for variable, value := range map[string]findings.Settings{findings.OrdersVariable: settings, findings.LimitsVariable: limits} {
		text, _ := json.Marshal(value)
		file := filepath.Join(p.scratch, variable)
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return nil, err
		}
		command.Env = append(command.Environ(), variable+"="+file)
	}
	ending := command.Run()
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}
	test := &findings.Test{Name: name}
	text, err := os.ReadFile(settings.File)
	if err != nil {
		why := fmt.Sprintf("its process ended with no result (%v); check that it passes under go test:\n%s", cmp.Or(ending, errors.New("exit status 0")), output.gist())
		if ctx.Err() != nil {
			why = "its process had not ended after --time and --patience; if init or TestMain is only slow, raise --patience"
		}
		test.Targets = []findings.Target{{Name: name, Obstacle: why}}
		return test, nil
	}
	return test, json.Unmarshal(text, test)
}

// lastBytes keeps the end of a test's output, which is the same thing over and over.
type lastBytes struct{ kept []byte }

func (l *lastBytes) Write(p []byte) (int, error) {
	const most = 1 << 20
	if l.kept = append(l.kept, p...); len(l.kept) > 2*most {
		l.kept = bytes.Clone(l.kept[len(l.kept)-most:])
	}
	return len(p), nil
}

// gist is the start of the runtime's last words, or else the last lines.
func (l *lastBytes) gist() string {
	const most = 12
	lines := strings.Split(strings.TrimSpace(string(l.kept)), "\n")
	start := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ")
	})
	if start < 0 {
		start = max(0, len(lines)-most)
	}
	return strings.Join(lines[start:min(start+most, len(lines))], "\n")
}

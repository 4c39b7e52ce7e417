package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

func init() {
	register[c2cCmd]("c2c", "Map the cache-line latency between CPUs, and find the groups of near ones.")
}

type c2cCmd struct {
	CPUs     string  `name:"cpus" placeholder:"LIST" help:"Use only these CPUs, such as 0-3,8 or 0-15:2."`
	Sockets  string  `placeholder:"LIST" help:"Use only these sockets."`
	Parallel *int    `placeholder:"N" help:"Measure at most this many pairs at once (default: as many as share no core)."`
	Pairs    *string `enum:"auto,all,sample" placeholder:"all|sample" help:"Measure every pair, or leave out those that follow from others (default: all, if that takes under a minute)."`
	DryRun   bool    `help:"Print the estimated time, and measure nothing."`
	From     string  `placeholder:"FILE" help:"Analyse and draw a saved matrix: a c2c.json, or a CSV from core-to-core-latency, plain or gzipped."`
	Sysroot  string  `placeholder:"DIR" help:"With --from or --dry-run, the machine that topo --capture saved."`
	Out      string  `placeholder:"DIR" help:"Directory for c2c.png and c2c.json (default: a new one under atomstress-out)."`
	Force    bool    `help:"Replace an earlier map in that directory."`
	JSON     bool    `name:"json" help:"Print the JSON instead of the summary."`
}

func (*c2cCmd) Help() string {
	return `Two pinned threads pass one cache line to and fro; the one-way latency is half a round trip. A tier is a set of groups of CPUs at whose edges the latency takes a step.

Examples:

    atomstress c2c --out map
    atomstress sweep lwlock --c2c map                       # place workers by its groups
    atomstress c2c --sockets 0 --parallel 1 --out socket0   # one pair at a time
    atomstress c2c --from epyc.csv.gz --out epyc`
}

func (c *c2cCmd) validate() error {
	switch {
	case c.Parallel != nil && *c.Parallel < 1:
		return errors.New("--parallel must be at least 1")
	case c.From != "" && (c.CPUs+c.Sockets != "" || c.Parallel != nil || c.Pairs != nil || c.DryRun):
		return errors.New("--from measures nothing: leave out --cpus, --sockets, --parallel, --pairs and --dry-run")
	case c.DryRun && (c.Out != "" || c.Force || c.JSON):
		return errors.New("--dry-run makes no map: leave out --out, --force and --json")
	case c.Force && c.Out == "":
		return errors.New("--force replaces the map in --out: name that folder, or leave --force out")
	case c.Sysroot != "" && c.From == "" && !c.DryRun:
		return errors.New("--sysroot describes another machine, which cannot be measured from here: add --dry-run or --from")
	}
	return nil
}

func (c *c2cCmd) Run(a *app) error {
	if err := c.validate(); err != nil {
		return err
	}
	obtain := c.measure
	if c.From != "" {
		obtain = c.load
	}
	matrix, err := obtain(a)
	if err != nil || c.DryRun {
		return err
	}
	subtitle := filepath.Base(c.From)
	if host := matrix.Machine; host.CPUs > 0 {
		subtitle = cmp.Or(host.Model, host.Class) + ", " + machine.Using(host)
	}
	for _, doubt := range matrix.Doubts {
		a.warnf("the map may be disturbed: %s; see atomstress doctor", text.Plain(doubt))
		subtitle += "; " + doubt
	}
	found := matrix.Analyze()
	data, err := found.JSON()
	if err != nil {
		return err
	}
	png, err := found.PNG(text.Plain(subtitle))
	if err != nil {
		return err
	}
	// Print first, so that a full disk does not lose the answer.
	if c.JSON {
		_, err = a.stdout.Write(data)
	} else {
		_, err = io.WriteString(a.stdout, c2cSummary(found))
	}
	return errors.Join(err, c.files().save(a, png, data))
}

func (c *c2cCmd) load(a *app) (*c2c.Matrix, error) {
	matrix, err := c2c.ReadFile(c.From)
	if err != nil {
		return nil, err
	}
	if c.Sysroot != "" {
		m, err := a.readTopology(c.Sysroot, "", "")
		if err != nil {
			return nil, err
		}
		if err := matrix.Describe(m, c.From); err != nil {
			return nil, err
		}
	}
	return matrix, c.files().check(c.Force)
}

// measure states the estimate first, and under --dry-run stops there.
func (c *c2cCmd) measure(a *app) (*c2c.Matrix, error) {
	m, err := a.readTopology(c.Sysroot, c.CPUs, c.Sockets)
	if err != nil {
		return nil, err
	}
	host, parallel := machine.Describe(c.Sysroot, m), 0
	if c.Parallel != nil {
		parallel = *c.Parallel
	}
	survey, err := c2c.Plan(m, host, parallel)
	if err != nil {
		return nil, err
	}
	if c.Pairs != nil && *c.Pairs != "auto" {
		survey.Sample = *c.Pairs == "sample"
	}
	plan := machine.Using(host) + "\n"
	if survey.Sample {
		plan += "pairs that follow from others will be left out, so it may end much sooner; --pairs all measures them\n"
	}
	plan += fmt.Sprintf("estimated time: %v, for every pair at %d ns each way\n", survey.Estimate.Truncate(time.Second)+time.Second, c2c.AssumedNS)
	if c.DryRun {
		_, err := io.WriteString(a.stdout, plan)
		return nil, err
	}
	if err := c.files().check(c.Force); err != nil {
		return nil, err
	}
	fmt.Fprint(a.stderr, plan)
	for _, warning := range machine.Warnings(host) {
		a.warnf("%s", warning)
	}
	survey.Progress = c2cProgress(a.stderr)
	return survey.Measure(a.ctx)
}

func (c *c2cCmd) files() outFiles { return outFiles{c.Out, "c2c.png", c2c.FileName} }

// outFiles names a picture and its data in --out. An empty dir is a new folder.
type outFiles struct{ dir, picture, data string }

// check refuses a bad --out before any time is spent.
func (f outFiles) check(force bool) error {
	if f.dir == "" {
		return nil
	}
	for _, name := range []string{f.data, f.picture} {
		if _, err := os.Lstat(filepath.Join(f.dir, name)); err == nil && !force {
			return fmt.Errorf("%s exists; choose another --out, or replace it with --force", filepath.Join(f.dir, name))
		}
	}
	return os.MkdirAll(f.dir, 0o777)
}

func (f outFiles) save(a *app, picture, data []byte) (err error) {
	if f.dir == "" {
		if f.dir, err = sys.NewOutputFolder(time.Now()); err != nil {
			return err
		}
	}
	dataPath, picturePath := filepath.Join(f.dir, f.data), filepath.Join(f.dir, f.picture)
	if err := errors.Join(maybe.WriteFile(dataPath, data, 0o666), maybe.WriteFile(picturePath, picture, 0o666)); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "wrote %s and %s\n", picturePath, dataPath)
	return nil
}

// c2cProgress reports every five seconds, so a quick map says nothing.
func c2cProgress(w io.Writer) func(done, total int) {
	start := time.Now()
	last := start
	return func(done, total int) {
		if time.Since(last) < 5*time.Second {
			return
		}
		last = time.Now()
		left := last.Sub(start) / time.Duration(done) * time.Duration(total-done)
		fmt.Fprintf(w, "%d of %d pairs, about %v left\n", done, total, left.Round(time.Second))
	}
}

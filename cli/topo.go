package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

func init() { register[topoCmd]("topo", "Show the machine, and where workers would run.") }

type topoCmd struct {
	Workers *int   `placeholder:"N" help:"Show where this many workers would run."`
	Place   string `placeholder:"NAME" help:"Placement to show: compact, cores, spread or none (default: cores)."`
	CPUs    string `name:"cpus" placeholder:"LIST" help:"Use only these CPUs, such as 0-3,8 or 0-15:2."`
	Sockets string `placeholder:"LIST" help:"Use only these sockets."`
	C2C     string `name:"c2c" placeholder:"FILE" help:"Place workers by the groups in this map from atomstress c2c."`
	Sysroot string `placeholder:"DIR" help:"Read a saved machine instead of this one."`
	Capture string `placeholder:"DIR" help:"Save the machine in a new directory, for --sysroot."`
	JSON    bool   `name:"json" help:"Print JSON."`
}

func (*topoCmd) Help() string {
	return `Only what the affinity mask and the cpuset allow is shown. Sockets, cache groups and cores are numbered from 0; CPUs and nodes have the kernel's numbers.

Examples:

    atomstress topo
    atomstress topo --workers 36 --place spread
    atomstress topo --capture big-server     # then, on any machine:
    atomstress sweep --dry-run --sysroot big-server`
}

// readTopology reads the chosen part of a machine and passes on its warnings.
func (a *app) readTopology(sysroot, cpus, sockets string) (*machine.Machine, error) {
	m, err := machine.Read(sysroot)
	if err != nil {
		return nil, err
	}
	for _, warning := range m.Warnings {
		a.warnf("%s", warning)
	}
	return m.Restrict(cpus, sockets)
}

func (c *topoCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank(); err != nil {
		return err
	}
	if c.C2C != "" && c.Place == "none" {
		return errors.New("--place none leaves the workers to the kernel, so --c2c cannot place them; leave out one")
	}
	m, err := a.readTopology(c.Sysroot, c.CPUs, c.Sockets)
	if err != nil {
		return err
	}
	if c.C2C != "" {
		if m, err = c2c.WithTiers(m, c.C2C, a.warnf); err != nil {
			return err
		}
	}
	view := topoView{machine: m, described: machine.Describe(c.Sysroot, m)}
	if c.Workers != nil || c.Place+c.C2C != "" {
		view.place, view.workers = cmp.Or(c.Place, "cores"), len(m.CPUs)
		if c.Workers != nil {
			view.workers = *c.Workers
		}
		if view.placement, err = m.Place(view.place, view.workers); err != nil {
			return err
		}
		if m.MixesKinds(view.placement) {
			a.warnf("these workers run on both faster and slower cores; choose one kind with --cpus")
		}
		if warning := machine.Unpinned(m, m.IDs()); warning != "" && view.placement == nil {
			a.warnf("%s", warning)
		}
	}
	if c.Capture != "" {
		if err := machine.Capture(c.Capture, c.Sysroot, m); err != nil {
			return fmt.Errorf("cannot capture the machine: %w", err)
		}
		fmt.Fprintf(a.stderr, "saved the machine in %s; read it with --sysroot\n", c.Capture)
	}
	if c.JSON {
		return view.writeJSON(a.stdout)
	}
	_, err = io.WriteString(a.stdout, view.text())
	return err
}

// topoView is a machine and, if place is not empty, the workers placed on it.
type topoView struct {
	machine   *machine.Machine
	described results.Machine
	place     string
	workers   int
	placement []int
}

func (v topoView) writeJSON(w io.Writer) error {
	type cpu struct {
		ID     int    `json:"id"`
		Socket int    `json:"socket"`
		Core   int    `json:"core"`
		Node   int    `json:"node"`
		Cache  int    `json:"cache"`
		Kind   string `json:"kind,omitempty"`
	}
	type node struct {
		ID        int    `json:"id"`
		CPUs      string `json:"cpus"`
		Memory    bool   `json:"has_memory"`
		Allowed   bool   `json:"allowed"`
		Distances []int  `json:"distances,omitempty"`
	}
	type boundary struct {
		Workers int    `json:"workers"`
		Name    string `json:"name"`
	}
	m, d := v.machine, v.described
	out := struct {
		Class         string     `json:"class"`
		FormerClass   string     `json:"former_class,omitempty"`
		Arch          string     `json:"arch"`
		Model         string     `json:"model"`
		Design        string     `json:"design,omitempty"`
		Sockets       int        `json:"sockets"`
		Nodes         int        `json:"nodes"`
		CacheGroups   int        `json:"cache_groups"`
		Cores         int        `json:"cores"`
		OnlineCPUs    int        `json:"online_cpus"`
		OnlineSockets int        `json:"online_sockets"`
		Isolated      string     `json:"isolated,omitempty"`
		CPUs          []cpu      `json:"cpus"`
		NodeList      []node     `json:"node_list,omitempty"`
		Place         string     `json:"place,omitempty"`
		Workers       int        `json:"workers,omitempty"`
		Placement     []int      `json:"placement,omitzero"`
		Boundaries    []boundary `json:"boundaries,omitempty"`
		Warnings      []string   `json:"warnings,omitempty"`
	}{
		Class: d.Class, Arch: d.Arch, Model: d.Model, Sockets: d.Sockets, Nodes: d.Nodes, Cores: d.Cores,
		CacheGroups: len(tallyCPUs(m.CPUs).caches), OnlineCPUs: m.OnlineCPUs, OnlineSockets: m.OnlineSockets,
		FormerClass: d.FormerClass, Design: d.Design, Isolated: d.Isolated, Place: v.place, Workers: v.workers, Warnings: m.Warnings,
	}
	kinds, onNode := v.kindNames(), map[int][]int{}
	for _, c := range m.CPUs {
		out.CPUs = append(out.CPUs, cpu{c.ID, c.Socket, c.Core, c.Node, c.Cache, kinds[c.Kind]})
		onNode[c.Node] = append(onNode[c.Node], c.ID)
	}
	for _, n := range m.Nodes {
		out.NodeList = append(out.NodeList, node{n.ID, sys.FormatList(onNode[n.ID]), n.Memory, n.Allowed, n.Distances})
	}
	if v.place != "" {
		out.Placement = append([]int{}, v.placement...)
		for _, b := range m.Boundaries(v.place) {
			out.Boundaries = append(out.Boundaries, boundary(b))
		}
	}
	return writeJSON(w, out)
}

// kindNames names each kind of core, or none if all are of the fastest kind.
func (v topoView) kindNames() map[int]string {
	slowest := slices.MaxFunc(v.machine.CPUs, func(a, b machine.CPU) int { return a.Kind - b.Kind }).Kind
	if slowest == 0 {
		return nil
	}
	names := map[int]string{0: "performance", 1: "efficiency"}
	for kind := 2; kind <= slowest; kind++ {
		names[kind] = fmt.Sprintf("efficiency-%d", kind)
	}
	return names
}

package sys

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Cgroups returns the directories whose limits bind this process under one
// controller, such as "cpu": its own cgroup, then each visible ancestor.
func (r Root) Cgroups(controller string) []string {
	v1Path, v2Path := r.membership(controller)
	mounts := r.mounts()
	// A controller that a version 1 hierarchy has is absent from version 2.
	var v1, v2 []mount
	for _, m := range mounts {
		switch {
		case m.kind == controller, m.kind == "cgroup" && slices.Contains(strings.Split(m.options, ","), controller):
			v1 = append(v1, m)
		case m.kind == "cgroup2":
			v2 = append(v2, m)
		}
	}
	switch {
	case len(v1) > 0:
		return ancestry(v1, v1Path)
	case len(mounts) > 0 && v1Path != "" && r.exists(membershipFile):
		return nil // Its hierarchy is not mounted here.
	case len(mounts) > 0:
		return ancestry(v2, v2Path)
	case v1Path != "":
		return ancestry([]mount{{root: "/", point: "/sys/fs/cgroup/" + controller}}, v1Path)
	}
	return ancestry([]mount{{root: "/", point: "/sys/fs/cgroup"}}, v2Path)
}

// CgroupHidden reports whether the process has a cgroup under a controller that
// no mount shows, so that its limits cannot be read.
func (r Root) CgroupHidden(controller string) bool {
	if v1, v2 := r.membership(controller); v1+v2 == "" {
		return false
	}
	dirs := r.Cgroups(controller)
	return len(dirs) == 0 || len(r.mounts()) > 0 && !r.exists(dirs[0])
}

// FakesCPUs reports whether lxcfs is mounted over the CPUs' directory or a part of it.
func (r Root) FakesCPUs() bool {
	return slices.ContainsFunc(r.mounts(), func(m mount) bool {
		return m.kind == "fuse.lxcfs" && strings.HasPrefix(m.point, "/"+CPUDir)
	})
}

const membershipFile = "proc/self/cgroup"

// membership returns the process's cgroup in each version's hierarchy.
func (r Root) membership(controller string) (v1, v2 string) {
	text, ok := r.Lookup(membershipFile)
	if !ok {
		cpuset := r.Text("proc/self/cpuset")
		if controller == "cpuset" {
			v1 = cpuset
		}
		return v1, cpuset
	}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3:
		case fields[1] == "":
			v2 = fields[2]
		case slices.Contains(strings.Split(fields[1], ","), controller):
			v1 = fields[2]
		}
	}
	return v1, v2
}

// mount shows the directory root of a file system at point.
type mount struct{ root, point, kind, options string }

var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

func (r Root) mounts() []mount {
	var mounts []mount
	for line := range strings.Lines(r.Text("proc/self/mountinfo")) {
		before, after, _ := strings.Cut(line, " - ")
		if place, system := strings.Fields(before), strings.Fields(after); len(place) >= 5 && len(system) >= 2 {
			mounts = append(mounts, mount{unescapeMount(place[3]), unescapeMount(place[4]), system[0], system[len(system)-1]})
		}
	}
	if len(mounts) > 0 {
		return mounts
	}
	for line := range strings.Lines(r.Text("proc/mounts")) {
		if fields := strings.Fields(line); len(fields) >= 4 {
			mounts = append(mounts, mount{"/", unescapeMount(fields[1]), fields[2], fields[3]})
		}
	}
	return mounts
}

// ancestry lists the directories from group up to the top of the mount that
// shows the most of them. A container often mounts only its own subtree.
func ancestry(mounts []mount, group string) []string {
	var best []string
	for _, m := range mounts {
		below, ok := strings.CutPrefix(cmp.Or(group, m.root)+"/", strings.TrimSuffix(m.root, "/")+"/")
		if !ok || slices.Contains(strings.Split(below, "/"), "..") {
			continue
		}
		dirs := []string{path.Join(m.point, below)}
		for below = path.Clean("/" + below); below != "/"; {
			below = path.Dir(below)
			dirs = append(dirs, path.Join(m.point, below))
		}
		if len(dirs) > len(best) {
			best = dirs
		}
	}
	return best
}

package machine

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
)

// slurmNode is what Slurm says of the node on which this job runs. It is empty
// outside a job, or if Slurm does not answer.
var slurmNode = sync.OnceValue(func() string {
	name := os.Getenv("SLURMD_NODENAME")
	if name == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	description, _ := exec.CommandContext(ctx, "scontrol", "show", "node", name).Output()
	return string(description)
})

// slurmShare returns how many of the online CPUs Slurm gave the job, and how
// many it keeps from every job as specialised cores. Both are zero if unknown.
func slurmShare(node, given string, online int) (job, reserved int) {
	fields := map[string]string{}
	for word := range strings.FieldsSeq(node) {
		name, value, _ := strings.Cut(word, "=")
		fields[name] = value
	}
	total, _ := strconv.Atoi(fields["CPUTot"])
	if total <= 0 {
		return 0, 0
	}
	if effective, err := strconv.Atoi(fields["CPUEfctv"]); err == nil {
		reserved = total - effective
	} else { // Before Slurm 22.05.
		list, _ := sys.ParseList(fields["CPUSpecList"])
		reserved = len(list)
	}
	job, _ = strconv.Atoi(given)
	// A cluster may count each core as one CPU.
	return job * online / total, reserved * online / total
}

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

// BenchmarkMix is for atomstress sharing.
func BenchmarkMix(b *testing.B) {
	for _, reads := range []float64{0, 50, 90, 99, 99.9, 99.99, 100} {
		b.Run(fmt.Sprint(reads, "/sync"), func(b *testing.B) {
			s := new(shared)
			mix(b, reads, &s.theirs, s.theirs.RLocker(), &s.theirData)
		})
		b.Run(fmt.Sprint(reads, "/lwlock"), func(b *testing.B) {
			s := new(shared)
			mix(b, reads, &s.ours, s.ours.RLocker(), &s.ourData)
		})
	}
}

func mix(b *testing.B, reads float64, lock, readLock sync.Locker, data *uint64) {
	b.RunParallel(func(pb *testing.PB) {
		reads, lock, readLock, data := reads, lock, readLock, data
		for sum := uint64(0); pb.Next(); {
			if 100*rand.Float64() < reads {
				readLock.Lock()
				sum += *data
				readLock.Unlock()
			} else {
				lock.Lock()
				*data += sum + 1
				lock.Unlock()
			}
		}
	})
}

func TestTransfersOn384Processors(t *testing.T) {
	testutil.Long(t)
	output, err := exec.CommandContext(t.Context(), testutil.Build(t, "./cmd/atomstress"), "sharing", "--bench", "Mix/^(0|90|99.99)$", "--workers", "384", "--json").Output()
	var counted struct {
		Benchmarks []struct {
			Name      string
			Transfers float64 `json:"transfers_per_op"`
		}
	}
	if err != nil || json.Unmarshal(output, &counted) != nil || len(counted.Benchmarks) != 6 {
		t.Fatalf("%v\n%s", err, output)
	}
	for i := 0; i < len(counted.Benchmarks); i += 2 {
		theirs, ours, most := counted.Benchmarks[i], counted.Benchmarks[i+1], 1.1
		if strings.Contains(ours.Name, "99.99") {
			most = 0.1
		}
		if ours.Transfers > most*theirs.Transfers {
			t.Errorf("%s has %.2f transfers, and %s %.2f", ours.Name, ours.Transfers, theirs.Name, theirs.Transfers)
		}
	}
}

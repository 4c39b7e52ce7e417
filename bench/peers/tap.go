package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/results"
)

// tap notes the context switches of the very slices that are timed. A peer has no
// yardstick, so on both sides it spends the yardstick's slices on latencies.
// Its exported fields are a line of the log.
type tap struct {
	log string

	Ours     bool
	Workers  int
	Params   map[string]string
	Switches switches
	// Latencies holds encoded histograms.
	Latencies []string
}

// switches is a sum over slices. Watched is the time of all workers together.
type switches struct {
	Ops                 uint64
	Watched             time.Duration
	Sleeps, Preemptions int64
}

func (s *switches) add(more switches) {
	s.Ops, s.Watched = s.Ops+more.Ops, s.Watched+more.Watched
	s.Sleeps, s.Preemptions = s.Sleeps+more.Sleeps, s.Preemptions+more.Preemptions
}

func (t *tap) pass(request harness.Request, answer harness.Answer) (harness.Reply, error) {
	// A pilot has one variant, and only one side takes it.
	if job := request.Job; job != nil && len(job.Variants) > 1 {
		t.Workers, t.Params = job.Crew.Workers, job.Variants[0].Params
	}
	order := request.Slice
	if order != nil && order.Variant > 0 {
		order.Variant, order.Mode = 0, harness.Clocked
	}
	reply, err := answer(request)
	switch o := reply.Outcome; {
	case err != nil || t.Workers == 0:
	case request.Finish:
		err = t.save()
	case o != nil && o.Profile != nil:
		t.Latencies = append(t.Latencies, o.Profile.Latency)
	case o != nil:
		t.Switches.add(switches{o.Total, order.End() * time.Duration(t.Workers), o.Sleeps, o.Preemptions})
	}
	return reply, err
}

func (t *tap) save() error {
	log, err := os.OpenFile(t.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(log).Encode(t), log.Close())
}

// tapped is what the taps saw of one side of a cell, in all its runs.
type tapped struct {
	switches
	latency *hdr.Histogram
}

func newHistogram() *hdr.Histogram { return hdr.New(1, int64(time.Hour), 2) }

// sameTraffic passes over the lock's options, which a variant may have changed.
func sameTraffic(a, b map[string]string) bool {
	return a["reads"] == b["reads"] && a["hold"] == b["hold"]
}

func readTaps(path string, point results.Point, ours bool) (tapped, error) {
	all := tapped{latency: newHistogram()}
	log, err := os.Open(path)
	if err != nil {
		return all, err
	}
	defer log.Close()
	for lines := json.NewDecoder(log); ; {
		var t tap
		if err := lines.Decode(&t); err == io.EOF {
			return all, nil
		} else if err != nil {
			return all, err
		}
		if t.Ours != ours || t.Workers != point.Workers || !sameTraffic(t.Params, point.Params) {
			continue
		}
		all.add(t.Switches)
		for _, encoded := range t.Latencies {
			if encoded == "" {
				continue
			}
			latency, err := hdr.Decode([]byte(encoded))
			if err != nil {
				return all, err
			}
			all.latency.Merge(latency)
		}
	}
}

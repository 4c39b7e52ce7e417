package sys

import (
	"encoding/binary"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Meter reads the running totals of a thread or a process.
type Meter struct {
	who            int
	cycles, misses counter
}

// ThreadMeter returns a meter for the calling thread, which must be locked.
func ThreadMeter() *Meter { return open(unix.RUSAGE_THREAD, []int{0}, 0) }

// ProcessMeter returns a meter for every present and future thread.
func ProcessMeter() *Meter {
	tasks, _ := os.ReadDir("/proc/self/task") // Without it there are no counters.
	var threads []int
	for _, task := range tasks {
		if id, err := strconv.Atoi(task.Name()); err == nil {
			threads = append(threads, id)
		}
	}
	return open(unix.RUSAGE_SELF, threads, unix.PerfBitInherit)
}

func open(who int, threads []int, bits uint64) *Meter {
	return &Meter{
		who:    who,
		cycles: openCounter(unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_CPU_CYCLES, threads, bits),
		misses: openCounter(unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_CACHE_MISSES, threads, bits),
	}
}

// Read returns the totals so far.
func (m *Meter) Read() Usage {
	cost := Usage{Cycles: m.cycles.read(), CacheMisses: m.misses.read()}
	clock := int32(unix.CLOCK_PROCESS_CPUTIME_ID)
	if m.who == unix.RUSAGE_THREAD {
		clock = unix.CLOCK_THREAD_CPUTIME_ID
	}
	if spent, known := cpuTime(clock); known {
		cost.CPUNS = new(uint64(spent))
	}
	var used unix.Rusage
	if unix.Getrusage(m.who, &used) == nil {
		cost.Switches = new(uint64(used.Nvcsw + used.Nivcsw))
	}
	return cost
}

// Thread returns what the calling thread has had of its CPU.
func Thread() (_ Service, known bool) {
	var used unix.Rusage
	spent, known := cpuTime(unix.CLOCK_THREAD_CPUTIME_ID)
	known = known && unix.Getrusage(unix.RUSAGE_THREAD, &used) == nil
	return Service{spent, int64(used.Nvcsw), int64(used.Nivcsw)}, known
}

// ProcessUsage returns the CPU time of all threads, or zero if it is unknown.
func ProcessUsage() time.Duration {
	spent, _ := cpuTime(unix.CLOCK_PROCESS_CPUTIME_ID)
	return spent
}

// cpuTime is exact, whereas getrusage's times may advance only by ticks.
func cpuTime(clock int32) (time.Duration, bool) {
	var spent unix.Timespec
	err := unix.ClockGettime(clock, &spent)
	return time.Duration(spent.Nano()), err == nil
}

// Close releases the counters.
func (m *Meter) Close() {
	m.cycles.close()
	m.misses.close()
}

// counter is one perf event's descriptors, or none if any could not be opened.
type counter []int

// openCounter counts user mode only, which is all that most users are allowed.
func openCounter(kind uint32, event uint64, threads []int, bits uint64) counter {
	attr := unix.PerfEventAttr{
		Type:        kind,
		Config:      event,
		Size:        uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Bits:        bits | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
		Read_format: unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING,
	}
	var c counter
	for _, thread := range threads {
		fd, err := unix.PerfEventOpen(&attr, thread, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
		if err != nil {
			c.close()
			return nil
		}
		c = append(c, fd)
	}
	return c
}

func (c counter) read() *uint64 {
	if len(c) == 0 {
		return nil
	}
	var total uint64
	for _, fd := range c {
		var raw [24]byte
		if n, err := unix.Read(fd, raw[:]); err != nil || n != len(raw) {
			return nil
		}
		field := func(i int) float64 { return float64(binary.NativeEndian.Uint64(raw[8*i:])) }
		count, enabled, running := field(0), field(1), field(2)
		if running > 0 {
			total += uint64(count * enabled / running) // The event shared its hardware with others.
		} else if enabled > 0 {
			return nil
		}
	}
	return &total
}

func (c counter) close() {
	for _, fd := range c {
		unix.Close(fd)
	}
}

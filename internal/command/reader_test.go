package command

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"pgregory.net/rapid"

	"github.com/atomstress/atomstress/results"
)

// readOutput feeds printed to a reader in chunks of a size.
func readOutput(t testing.TB, p results.Programs, printed string, size int) (float64, error) {
	r, err := newReader(&p)
	if err != nil {
		t.Fatal(err)
	}
	o := output{reader: r}
	for rest := printed; rest != ""; rest = rest[min(size, len(rest)):] {
		o.Write([]byte(rest[:min(size, len(rest))]))
		if len(o.line) > 2*longestLine || len(o.tail) > 2*shownBytes {
			t.Fatalf("%d and %d bytes are held", len(o.line), len(o.tail))
		}
	}
	rate, _, err := o.rate()
	return rate, err
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-9*want }

const (
	perSecond = `([0-9.]+) ops/s`
	tps       = `tps = ([0-9.]+)`
	jmhRate   = "Bench.get  thrpt   25  1234.567 ± 12.345  ops/ms"
	jmhTime   = "Bench.get  avgt   25  12.500 ± 0.345  ns/op"
	sysbench  = "CPU speed:\n    events per second:  1665.27\n\nLatency (ms):\n         min:   0.25\n         avg:   0.60\n         95th percentile:   0.75\n"
	fio       = "  read: IOPS=56.2k, BW=220MiB/s (230MB/s)(2196MiB/10001msec)\n    clat (usec): min=12, max=500, avg=17.25, stdev=3.1\n   iops        : min=50000, max=60000, avg=56211.5, stdev=9\n"
	wrk       = "    Latency   635.91us    0.89ms  12.92ms   93.69%\n    Req/Sec    56.20k     8.07k   62.00k    86.54%\n  22464657 requests in 30.00s, 17.76GB read\nRequests/sec: 748868.53\n"
	ab        = "Requests per second:    9520.18 [#/sec] (mean)\nTime per request:       1.050 [ms] (mean)\n"
	memtier   = "ALL STATS\nType         Ops/sec    Avg. Latency   p99.9 Latency       KB/sec\n--------\nSets        11223.5         0.81000         2.50000       864.00\nTotals     123456.78         0.80000         2.40000      5000.00\n"
	redis     = "Summary:\n  throughput summary: 180180.17 requests per second\n  latency summary (msec):\n          avg       min       p50\n        0.150     0.040     0.143\n"
	gnuTime   = "0.98user 0.01system 1:02.50elapsed 99%CPU (0avgtext+0avgdata 1792maxresident)k"
	hyperfine = "  Time (\x1b[1;32mmean\x1b[0m ± \x1b[32mσ\x1b[0m):     \x1b[1;32m102.4 ms\x1b[0m ± \x1b[32m  0.4 ms\x1b[0m    [User: 1.1 ms, System: 0.9 ms]"
)

type reading struct {
	pattern, printed string
	want             float64
}

func TestRatesAreReadWhole(t *testing.T) {
	for _, c := range []reading{
		{tps, "tps = 1\ntps = 2.5 (without initial connection time)\ndone\n", 2.5},
		{tps, "tps = 1, tps = 3, and so on", 3},
		{tps, "latency average = 0.5 ms, tps = 1665.", 1665},
		{tps, "tps = 1,234.5", 1234.5},
		{tps, "tps = 1665,27", 1665.27},
		{tps, "tps = 1.5e+06", 1.5e6},
		{tps, "tps = 1234 s=5", 1234},
		{tps, "tps = 1234 min 1000 max 1300", 1234},
		{tps, "tps = 1234 latency 5", 1234},
		{`tps = (\d+)`, "tps = 1.5", 1.5},
		{`([0-9.]+) tps`, "progress: 5.0 s, 1665.2 tps, lat 0.600 ms stddev 0.1", 1665.2},
		{`commits:.*([0-9.]+) per second`, "commits: 4800 (1665.27 per second)", 1665.27},
		{`transactions:.*\(([0-9.]+) per sec`, "    transactions:     10000  (1665.27 per sec.)", 1665.27},
		{`^(\d+)$`, "10\r20\r\n", 20},
		{`=(\S+)`, "r=1.5e-6", 1.5e-6},
		{`: (.*)`, "total: 56.2k ops/s", 56200},
		{`(\d+) ops`, "took 5, 0 ops", 0},
		{`(\d+) ops`, "t4:1234 ops", 1234},
		{perSecond, "2,480,115 ops/s", 2480115},
		{perSecond, "2.480.115,5 ops/s", 2480115.5},
		{perSecond, "24,80,115 ops/s", 2480115},
		{perSecond, "2'480'115.5 ops/s", 2480115.5},
		{perSecond, "2_480_115 ops/s", 2480115},
		{perSecond, "1\u202f234\u202f567 ops/s", 1234567},
		{perSecond, "1\xa0234\xa0567 ops/s", 1234567},
		{perSecond, "1e+06 ops/s", 1e6},
		{perSecond, "done....5 ops/s", 5},
		{perSecond, "rate .5 ops/s", 0.5},
		{perSecond, "12:00:01 250 ops/s", 250},
		{perSecond, "Find-2 250 ops/s", 250},
		{perSecond, "so far 10.0 ops/s\nin all \x1b[1m1234.5\x1b[0m ops/s\n", 1234.5},
		{perSecond, "\x1b[2K10 ops/s\b\b\b\b\b\b\b\b20 ops/s", 20},
		{`([0-9.]+).*ops`, "\x1b[32m950\x1b(B\x1b[m ops/s", 950},
		{`([0-9 ]+) ops/s`, "in all 1 234 567 ops/s", 1234567},
		{`\d+ (\d+) ops/s`, "8 250 ops/s", 250},
		{`^a,(\d+),`, "a,12,345", 12},
		{`,(\d+)$`, "20260101,5001,1250000,998000", 998000},
		{`^\d+,([0-9.]+)$`, "8,250.5", 250.5},
		{`"GET","([0-9.]+)"`, `"GET","123456.78","0.215"`, 123456.78},
		{`"ops":([0-9.]+)`, `{"ms":20,"ops":1234,"n":2}`, 1234},
		{`([0-9.]+) requests per second`, "GET: rps=9.0 (overall: 9.1)\rGET: 180180.17 requests per second, p50=0.143 msec", 180180.17},
		{`Totals +([0-9.]+)`, memtier, 123456.78},
		{`Totals.* ([0-9.]+)$`, memtier, 5e6},
		{`summary: ([0-9.]+)`, redis, 180180.17},
		{`tps: ([0-9.]+)`, "[ 10s ] thds: 8 tps: 665.27 qps: 13305.4 lat (ms,95%): 5.25", 665.27},
		{`([0-9.]+) GB/s`, "1048576 Bytes (1,0 MB) kopiert, 0,000871 s, 1,2 GB/s", 1.2e9},
		{`sha256 .* ([0-9.]+)k$`, "sha256   98765.43k   412345.67k", 412345670},
		{`sec: +([0-9.]+)`, "Transfer/sec:    606.33MB", 606.33e6},
		{`_second":\s+(\S+)`, `"real_time": 12.5, "items_per_second":  8.0e+07`, 8e7},
		{`([0-9.]+) Mops/s`, "12.5 Mops/s", 12.5e6},
		{`Mops/s: ([0-9.]+)`, "Mops/s: 12.5", 12.5e6},
		{`([0-9.]+) million`, "1.5 million ops per minute", 25000},
		{`([0-9.]+) keys`, "1500 keys/s", 1500},
		{`([0-9.]+) Messages`, "1500 Messages/s", 1500},
		{`([0-9.]+) TPS`, "1500 TPS", 1500},
		{`([0-9.]+) .bits/sec`, "[  5]   0.00-1.00   sec   112 MBytes   941 Mbits/sec\n[  5]   0.00-10.00  sec  1.27 GBytes  1.09 Gbits/sec  receiver", 1.09e9},
		{`IOPS=([0-9.]+)`, fio, 56200},
		{`BW=([0-9.]+)`, fio, 220 << 20},
		{`iops.*avg=([0-9.]+)`, fio, 56211.5},
		{`Req/Sec +([0-9.]+)`, wrk, 56200},
		{`Requests/sec: +([0-9.]+)`, wrk, 748868.53},
		{`second: +([0-9.]+)`, ab, 9520.18},
		{`second: +([0-9.]+)`, sysbench, 1665.27},
		{`thrpt +\d+ +([0-9.]+)`, jmhRate, 1234567},
		{`([0-9.]+) MB/s`, "BenchmarkCopy-8 \t 1000\t 52.1 ns/op\t 1228.5 MB/s", 1228.5e6},
		{`=([0-9.]+)`, "ops_per_sec=12", 12},
		{`: ([0-9.]+)`, "transactions in 10 seconds: 1234", 1234},
	} {
		for _, size := range []int{3, 32 << 10} {
			if got, err := readOutput(t, results.Programs{Rate: c.pattern, Scaled: true}, c.printed, size); err != nil || !near(got, c.want) {
				t.Errorf("%s in %q: %v, %v; want %v", c.pattern, c.printed, got, err, c.want)
				break
			}
		}
	}
}

func TestTimesAreReadAndNeverTakenForRates(t *testing.T) {
	for _, c := range []reading{
		{`([0-9.]+) ns/op`, "BenchmarkFind-2 1000 10.0 ns/op", 10e-9},
		{`took (\S+)`, "took 850µs", 850e-6},
		{`took ([0-9.]+)`, "took 1h2m3.5s", 3723.5},
		{`([0-9.]+)s`, "real\t1m2.500s", 62.5},
		{`real\s+(\S+)`, "real\t0m1,250s", 1.25},
		{`real ([0-9.]+)`, "real 1.25\nuser 1.00", 1.25},
		{`([0-9.]+) s`, "done in 2 min 3 s", 123},
		{`([0-9.]+)elapsed`, gnuTime, 62.5},
		{`([0-9.]+)user`, gnuTime, 0.98},
		{`\): (\S+)`, "\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:02:03", 3723},
		{`\): +([0-9.]+)`, hyperfine, 0.1024},
		{`Latency +([0-9.]+)`, wrk, 635.91e-6},
		{`request: +([0-9.]+)`, ab, 1.05e-3},
		{`avg: +([0-9.]+)`, sysbench, 0.6e-3},
		{`min: +([0-9.]+)`, sysbench, 0.25e-3},
		{`percentile: +([0-9.]+)`, sysbench, 0.75e-3},
		{`clat.*avg=([0-9.]+)`, fio, 17.25e-6},
		{`avgt +\d+ +([0-9.]+)`, jmhTime, 12.5e-9},
		{`Average:\s+([0-9.]+)`, "Summary:\n  Average:\t0.0012 secs", 0.0012},
		{`average = ([0-9.]+)`, "latency average = 0.600 ms", 0.6e-3},
		{`_ms=([0-9.]+)`, "n=5 time_ms=12", 12e-3},
		{`Totals +\S+ +([0-9.]+)`, memtier, 0.8},
		{`^ +([0-9.]+) `, redis, 0.15e-3},
		{`"GET","[^"]+","([0-9.]+)`, `"test","rps","avg_latency_ms"` + "\n" + `"GET","123456.78","0.215"`, 0.215e-3},
		{`%\): ([0-9.]+)`, "[ 10s ] thds: 8 tps: 665.27 lat (ms,95%): 5.25 err/s: 0.00", 5.25e-3},
		{`99% +(\d+)`, "Percentage of the requests served within a certain time (ms)\n  50%      1\n  99%     12", 12e-3},
		{`Ms":([0-9.]+)`, `{"n":5,"elapsedMs":12}`, 12e-3},
		{`([0-9.]+) cycles`, "40 cycles/op 5 B/op", 40},
		{`elapsed: ([0-9.]+)`, "elapsed: 1.5", 1.5},
		{`bench: +([0-9,.]+)`, "test get ... bench:       1,234.50 ns/iter (+/- 56.00)", 1234.5e-9},
	} {
		if got, err := readOutput(t, results.Programs{Duration: c.pattern, Scaled: true}, c.printed, 64); err != nil || !near(1/got, c.want) {
			t.Errorf("%s in %q: %v s, %v; want %v", c.pattern, c.printed, 1/got, err, c.want)
		}
		if got, err := readOutput(t, results.Programs{Rate: c.pattern, Scaled: true}, c.printed, 64); err == nil || !strings.Contains(err.Error(), "--duration") {
			t.Errorf("--rate %s in %q: %v, %v", c.pattern, c.printed, got, err)
		}
	}
}

func TestDoubtfulFiguresAreRefused(t *testing.T) {
	for _, c := range []struct{ rate, duration, printed, says string }{
		{perSecond, "", "1,234 ops/s", "--decimal"},
		{perSecond, "", "1.234 ops/s in 2,5 s", "--decimal"},
		{perSecond, "", "1 234 567 ops/s", "one number or several"},
		{`.* (\d+) ops/s`, "", "1 234 567 ops/s", "one number or several"},
		{`tps = (\d+),`, "", "tps = 2,480,115", "one number or several"},
		{`(\d+)$`, "", "8,25000", "one number or several"},
		{perSecond, "", "1,23,4 ops/s", "not a number"},
		{perSecond, "", "-3 ops/s", "negative"},
		{perSecond, "", "rate:−3 ops/s", "negative"},
		{perSecond, "", "1.2×10^6 ops/s", "power of ten"},
		{tps, "", "tps = 1.2 x 10^6", "power of ten"},
		{tps, "", "tps = 0x1F", "may or may not"},
		{tps, "", "tps = 1.2B", "may or may not"},
		{tps, "", "tps = 1.2 Mfrobs/s", "may or may not"},
		{tps, "", "tps = 93.5%", "percentage"},
		{`([0-9.]+) +ops/ms`, "", jmhRate, "margin of error"},
		{perSecond, "", "900 ops/s\n56.2k ops/s\nbye", `misses the line "56.2k ops/s"`},
		{perSecond, "", "900 ops/s\nNaN ops/s", "misses the line"},
		{`([0-9.]+) Mbits`, "", "941 Mbits/sec\n1.09 Gbits/sec", "misses the line"},
		{`(\d+)`, "", "1234 ops/s on cpu0", "end of a word"},
		{`: (.*)`, "", "rates: 12 and 13", "several numbers"},
		{`=(\S+)`, "", "r=NaN", "no number"},
		{`=(\S+)`, "", "r=1e-30", "out of range"},
		{`r(\d)?`, "", "r", "no number"},
		{`(\d+)`, "", "", "no line"},
		{"", perSecond, "5 ops/s", "is a rate"},
		{"", tps, "tps = 5", "is a rate"},
		{"", `real (\S+)`, "real 0.00", "too short"},
	} {
		if got, err := readOutput(t, results.Programs{Rate: c.rate, Duration: c.duration, Scaled: true}, c.printed, 64); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s in %q: %v, %v; want %q", c.rate+c.duration, c.printed, got, err, c.says)
		}
	}
}

func TestAnOlderResultIsNotJoinedOnAnotherScale(t *testing.T) {
	older := results.Programs{Rate: `([0-9.]+) M?ops/s`}
	if got, err := readOutput(t, older, "12.5 ops/s", 64); got != 12.5 {
		t.Error(got, err)
	}
	if got, err := readOutput(t, older, "12.5 Mops/s", 64); err == nil || !strings.Contains(err.Error(), "took it for 12.5") {
		t.Error(got, err)
	}
}

func TestLongOutputIsNotKept(t *testing.T) {
	printed := strings.Repeat("x", 3*longestLine) + " 7 ops\n" + strings.Repeat("y\n", 4*shownBytes)
	if got, err := readOutput(t, results.Programs{Rate: `(\d+) ops`}, printed, 32<<10); got != 7 {
		t.Error(got, err)
	}
}

// Told the decimal mark, the reader gets any locale's number right or refuses it.
func TestNoLocaleIsMisread(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		locale := message.NewPrinter(language.Make(rapid.SampledFrom([]string{"en", "de", "fr", "de-CH", "hi", "sv", "pt"}).Draw(rt, "locale")))
		places := rapid.IntRange(0, 4).Draw(rt, "places")
		want := float64(rapid.Int64Range(1, 1e12).Draw(rt, "digits")) / math.Pow10(places)
		pattern := rapid.SampledFrom([]string{perSecond, `total ([0-9.]+)`, `total.*(\d+) ops`, `total (\S+)`, `total (\d)`}).Draw(rt, "pattern")
		printed := "total " + locale.Sprintf(fmt.Sprintf("%%.%df", places), want) + " ops/s"
		got, err := readOutput(t, results.Programs{Rate: pattern, Decimal: locale.Sprintf("%.1f", 0.5)[1:2], Scaled: true}, printed, 64)
		if err == nil && !near(got, want) || err != nil && pattern == `total (\S+)` {
			rt.Fatalf("%s in %q: %v, %v", pattern, printed, got, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(`(\S+)`, fio)
	f.Add(`(,| )`, "1,234 567 1m2s .5 1:02")
	f.Add(`()`, gnuTime)
	f.Fuzz(func(t *testing.T, pattern, printed string) {
		for _, p := range []results.Programs{{Rate: pattern, Scaled: true}, {Duration: pattern, Scaled: true}} {
			if r, _ := newReader(&p); r == nil {
				return
			}
			if rate, err := readOutput(t, p, printed, 64); err == nil && rate != 0 && !(leastRate <= rate && rate <= mostRate) {
				t.Errorf("read %g", rate)
			}
		}
	})
}

func TestAnyRateSurvivesWholeNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := Report{
			Rate: math.Pow(10, rapid.Float64Range(math.Log10(leastRate), math.Log10(mostRate)).Draw(t, "exponent")),
			Took: time.Duration(rapid.Int64Range(int64(200*time.Microsecond), int64(24*time.Hour)).Draw(t, "took")),
		}
		if o := r.Outcome(); o.Time <= 0 || math.Abs(o.Rate()/r.Rate-1) > 1e-5 {
			t.Fatalf("%g became %d in %v", r.Rate, o.Ops, o.Time)
		}
	})
}

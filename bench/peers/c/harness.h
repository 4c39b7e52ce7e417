/*
 * atomstress's method of timing, for the peers that are written in C. It
 * mirrors internal/harness: pinned workers that start together, batches sized
 * by time, and one workload that lives from slice to slice.
 *
 * A leader asks for one slice at a time and sleeps meanwhile. All state is in one
 * board, so the workers may be threads or processes.
 */
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LINE 128
#define LAYOUTS 1024
#define MOST_WORKERS 1024
#define MICROSECOND 1000
/* Latencies are counted in 16 bins for each doubling. */
#define LATENCY_BINS (16 * 40)

/* A seat is one worker's private state. */
struct seat {
	_Alignas(LINE) int id;
	int cpu;
	/* For the workload. Zero at first, but for random. */
	struct { uint64_t random, tally, other, last, errors; } own;
	/* Operations so far. */
	uint64_t total;
	/* What the last slice left. */
	double inside;
	uint64_t done;
	int64_t stopped, cpu_time;
	long sleeps, preemptions;
	uint32_t latencies[LATENCY_BINS];
};

struct board {
	int workers;
	bool oversubscribed, clocked, quit;
	int64_t lead, length, batch_time;
	/* Settings of the workload. */
	int reads, hold, think;

	/* Written by the last worker to reach the barrier. */
	int64_t begin, open, end;
	int layout;
	bool built;
	unsigned seed;
	atomic_bool failed;

	_Alignas(LINE) atomic_uint arrived, sleepers, finished;
	_Alignas(LINE) atomic_uint phase;
	_Alignas(LINE) atomic_uint turns_asked, turns_done;
	_Alignas(LINE) char shared[(LAYOUTS + 8) * LINE];
	struct seat seats[MOST_WORKERS];
};

struct workload {
	void (*build)(struct board *, void *shared);
	void (*batch)(const struct board *, void *shared, struct seat *, int64_t n);
	bool (*check)(const struct board *, void *shared, uint64_t ops);
};

static inline int64_t read_time(clockid_t clock)
{
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static inline int64_t read_clock(void) { return read_time(CLOCK_MONOTONIC); }

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

static void await_change(atomic_uint *word, unsigned from)
{
	while (atomic_load(word) == from)
		syscall(SYS_futex, word, FUTEX_WAIT, from, NULL, NULL, 0);
}

static void wake_all(atomic_uint *word) { syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0); }

static void *shared_state(struct board *b) { return b->shared + b->layout * LINE; }

/* batch_time is long enough that reading the clock costs a quarter of a percent. */
static int64_t batch_time(void)
{
	enum { reads = 32 };
	int64_t cost = 100 * MICROSECOND;
	for (int try = 0; try < 3; try++) {
		int64_t start = read_clock();
		for (int i = 0; i < reads; i++)
			read_clock();
		cost = least(cost, (read_clock() - start) / reads);
	}
	return least(most(400 * cost, 20 * MICROSECOND), 100 * MICROSECOND);
}

/* set_up reads "READS HOLD THINK CPU..." into a zeroed board. */
static bool set_up(struct board *b, const char *text)
{
	int used, cpu;
	if (sscanf(text, "%d %d %d%n", &b->reads, &b->hold, &b->think, &used) != 3)
		return false;
	while (sscanf(text += used, "%d%n", &cpu, &used) == 1) {
		if (b->workers == MOST_WORKERS || cpu < 0)
			return false;
		for (int i = 0; i < b->workers; i++)
			b->oversubscribed |= b->seats[i].cpu == cpu;
		b->seats[b->workers].id = b->workers;
		b->seats[b->workers++].cpu = cpu;
	}
	b->batch_time = batch_time();
	b->seed = (unsigned) read_clock();
	return b->workers > 0;
}

static bool pin(int cpu)
{
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	cpu_set_t *set = CPU_ALLOC(cpu + 1);
	bool pinned;
	if (set == NULL)
		return false;
	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	pinned = sched_setaffinity(0, size, set) == 0;
	CPU_FREE(set);
	return pinned;
}

static struct rusage thread_usage(void)
{
	struct rusage used;
	getrusage(RUSAGE_THREAD, &used);
	return used;
}

static int latency_bin(int64_t ns)
{
	int shift = ns < 32 ? 0 : 59 - __builtin_clzll(ns);
	return least(16 * shift + (ns >> shift), LATENCY_BINS - 1);
}

static long long bin_middle(int bin)
{
	int shift = bin < 32 ? 0 : bin / 16 - 1;
	return ((2LL * (bin - 16 * shift) + 1) << shift) / 2;
}

static void clock_each(const struct board *b, const struct workload *w, void *shared, struct seat *s, int64_t n)
{
	for (; n > 0; n--) {
		int64_t start = read_clock(), stop;
		w->batch(b, shared, s, 1);
		if ((stop = read_clock()) > b->open)
			s->latencies[latency_bin(stop - start)]++;
	}
}

/* meet is a barrier. The last worker to arrive calls last before the others go on. */
static void meet(struct board *b, const struct workload *w, void (*last)(struct board *, const struct workload *))
{
	unsigned phase = atomic_load(&b->phase);
	if (atomic_fetch_add(&b->arrived, 1) + 1 == (unsigned) b->workers) {
		atomic_store(&b->arrived, 0);
		last(b, w);
		atomic_fetch_add(&b->phase, 1);
		if (atomic_load(&b->sleepers) > 0)
			wake_all(&b->phase);
		return;
	}
	for (int64_t limit = read_clock() + (1000 + 20 * b->workers) * MICROSECOND; !b->oversubscribed && read_clock() < limit;)
		if (atomic_load(&b->phase) != phase)
			return;
	atomic_fetch_add(&b->sleepers, 1);
	await_change(&b->phase, phase);
	atomic_fetch_sub(&b->sleepers, 1);
}

static void build_once(struct board *b, const struct workload *w)
{
	b->built = true;
	b->layout = rand_r(&b->seed) % LAYOUTS;
	for (int i = 0; i < b->workers; i++)
		b->seats[i].own.random = (uint64_t) rand_r(&b->seed) << 32 | rand_r(&b->seed) | 1;
	if (w->build)
		w->build(b, shared_state(b));
}

static void schedule(struct board *b, const struct workload *w)
{
	int64_t notice = 10 * MICROSECOND + b->workers * MICROSECOND / 2;
	if (!b->built)
		build_once(b, w);
	if (b->oversubscribed || atomic_load(&b->sleepers) > 0)
		notice += (100 + 20 * b->workers) * MICROSECOND;
	b->begin = read_clock() + notice;
	b->open = b->begin + b->lead;
	b->end = b->open + b->length;
}

static void conclude(struct board *b, const struct workload *w)
{
	uint64_t total = 0;
	for (struct seat *s = b->seats; s < b->seats + b->workers; s++)
		total += s->total;
	if (w->check && !w->check(b, shared_state(b), total))
		b->failed = true;
	atomic_fetch_add(&b->turns_done, 1);
	wake_all(&b->turns_done);
}

/*
 * run_slice is the timed loop. A batch that ran evenly is shared out by time.
 * One that stalled counts where it ended.
 */
static void run_slice(struct board *b, const struct workload *w, struct seat *s)
{
	const int64_t open = b->open, end = b->end, target = b->batch_time, wait = b->begin - read_clock();
	void *shared = shared_state(b);
	double inside = 0;
	uint64_t done = 0;
	int64_t start, cpu_before;
	const bool clocked = b->clocked;
	struct rusage before, after;

	if (b->oversubscribed && wait > 0)
		nanosleep(&(struct timespec){wait / 1000000000, wait % 1000000000}, NULL);
	before = thread_usage();
	cpu_before = read_time(CLOCK_THREAD_CPUTIME_ID);
	while ((start = read_clock()) < b->begin)
		;
	for (int64_t n = 1, stop; start < end; start = stop) {
		int64_t took;
		if (clocked)
			clock_each(b, w, shared, s, n);
		else
			w->batch(b, shared, s, n);
		stop = read_clock();
		took = stop - start;
		done += n;
		if (took <= 4 * target && (start < open || end < stop) && took > 0)
			inside += (double) n * most(0, least(stop, end) - most(start, open)) / took;
		else if (open <= stop && stop <= end)
			inside += n;
		if (took < target * 2 / 3)
			n = least(2 * n, 1 << 24);
		else if (took > 2 * target)
			n = most(1, n * target / took);
	}
	s->cpu_time = read_time(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
	after = thread_usage();
	s->sleeps = after.ru_nvcsw - before.ru_nvcsw;
	s->preemptions = after.ru_nivcsw - before.ru_nivcsw;
	s->inside = inside;
	s->done = done;
	s->total += done;
	s->stopped = start - b->begin;
}

/* serve is a worker's whole life. */
static void serve(struct board *b, const struct workload *w, struct seat *s)
{
	if (!pin(s->cpu))
		b->failed = true;
	for (unsigned turn = 0;; turn++) {
		await_change(&b->turns_asked, turn);
		if (b->quit)
			return;
		meet(b, w, schedule);
		run_slice(b, w, s);
		if (sched_getcpu() != s->cpu)
			b->failed = true;
		if (atomic_fetch_add(&b->finished, 1) + 1 == (unsigned) b->workers) {
			atomic_store(&b->finished, 0);
			conclude(b, w);
		}
	}
}

/*
 * lead_turn runs the slice that "LEAD_NS LENGTH_NS CLOCKED" asks for, and returns a line of
 * JSON about it, in a static buffer. It returns NULL if the order is not of that
 * form, a worker was not on its CPU, or a check failed.
 */
static const char *lead_turn(struct board *b, const char *order)
{
	static char line[MOST_WORKERS * 100 + LATENCY_BINS * 40 + 200];
	char *at = line;
	unsigned done = atomic_load(&b->turns_done);
	unsigned long long tally = 0, other = 0;
	long long lead, length, cpu_time = 0;
	long sleeps = 0, preemptions = 0;
	int clocked;

	if (sscanf(order, "%lld %lld %d", &lead, &length, &clocked) != 3)
		return NULL;
	b->clocked = clocked;
	b->lead = lead;
	b->length = length;
	atomic_fetch_add(&b->turns_asked, 1);
	wake_all(&b->turns_asked);
	await_change(&b->turns_done, done);
	for (struct seat *s = b->seats; s < b->seats + b->workers; s++) {
		at += sprintf(at, "%s{\"inside\":%.3f,\"total\":%llu,\"stopped\":%lld}", at == line ? "{\"workers\":[" : ",",
			      s->inside, (unsigned long long) s->done, (long long) s->stopped);
		tally += s->own.tally;
		other += s->own.other;
		sleeps += s->sleeps;
		preemptions += s->preemptions;
		cpu_time += s->cpu_time;
	}
	at += sprintf(at, "],\"latencies\":[[0,0]");
	for (int bin = 0; clocked && bin < LATENCY_BINS; bin++) {
		unsigned long long count = 0;
		for (struct seat *s = b->seats; s < b->seats + b->workers; s++) {
			count += s->latencies[bin];
			s->latencies[bin] = 0;
		}
		if (count > 0)
			at += sprintf(at, ",[%lld,%llu]", bin_middle(bin), count);
	}
	sprintf(at, "],\"tally\":%llu,\"other\":%llu,\"sleeps\":%ld,\"preemptions\":%ld,\"cpu\":%lld}", tally, other, sleeps, preemptions, cpu_time);
	return b->failed ? NULL : line;
}

static inline void dismiss(struct board *b)
{
	b->quit = true;
	atomic_fetch_add(&b->turns_asked, 1);
	wake_all(&b->turns_asked);
}

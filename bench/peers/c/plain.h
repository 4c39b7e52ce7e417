/*
 * A plain long loop, for the peers that are written in C. It shares no method with
 * atomstress: pinned workers loop until a flag is set, and read no clock meanwhile.
 *
 * All state is in one board, so the workers may be threads or processes.
 */
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LINE 128
#define LAYOUTS 1024
#define MOST_WORKERS 2048

struct worker {
	_Alignas(LINE) int id;
	int cpu;
	uint64_t random, ops, tally, errors;
};

struct board {
	int workers, milliseconds, layout;
	atomic_bool failed;
	_Atomic int64_t began;
	_Alignas(LINE) atomic_uint ready, started, finished;
	_Alignas(LINE) atomic_bool stop;
	_Alignas(LINE) char shared[(LAYOUTS + 8) * LINE];
	struct worker each[MOST_WORKERS];
};

static inline bool running(struct board *b) { return !atomic_load_explicit(&b->stop, memory_order_relaxed); }

/* The address picks a cache slice, so it moves from run to run. */
static inline void *shared_state(struct board *b) { return b->shared + b->layout * LINE; }

static inline int64_t read_clock(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static void await_count(atomic_uint *word, unsigned count)
{
	for (unsigned seen; (seen = atomic_load(word)) < count;)
		syscall(SYS_futex, word, FUTEX_WAIT, seen, NULL, NULL, 0);
}

static void count_in(atomic_uint *word)
{
	atomic_fetch_add(word, 1);
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* set_up reads "MILLISECONDS WORKERS CPU,CPU..." into a zeroed board. */
static bool set_up(struct board *b, const char *text)
{
	unsigned seed = (unsigned) read_clock();
	int used, cpus = 0;

	if (sscanf(text, "%d %d%n", &b->milliseconds, &b->workers, &used) != 2 || b->workers < 1 || b->workers > MOST_WORKERS)
		return false;
	while (cpus < b->workers && sscanf(text += used, "%*1[ ,]%d%n", &b->each[cpus].cpu, &used) == 1)
		cpus++;
	for (int i = 0; cpus > 0 && i < b->workers; i++)
		b->each[i] = (struct worker){.id = i, .cpu = b->each[i % cpus].cpu, .random = (uint64_t) rand_r(&seed) << 32 | rand_r(&seed) | 1};
	b->layout = rand_r(&seed) % LAYOUTS;
	return cpus > 0;
}

/* work is a worker's whole life. The loop leaves its count in w->ops. */
static void work(struct board *b, struct worker *w, void (*loop)(struct board *, struct worker *))
{
	size_t size = CPU_ALLOC_SIZE(w->cpu + 1);
	cpu_set_t *set = CPU_ALLOC(w->cpu + 1);

	CPU_ZERO_S(size, set);
	CPU_SET_S(w->cpu, size, set);
	if (sched_setaffinity(0, size, set) != 0)
		b->failed = true;
	CPU_FREE(set);
	count_in(&b->ready);
	await_count(&b->started, 1);
	/* The last to wake starts the time, and none starts before it. */
	if (atomic_fetch_add(&b->started, 1) == (unsigned) b->workers)
		b->began = read_clock();
	while (b->began == 0)
		sched_yield();
	loop(b, w);
	count_in(&b->finished);
}

/* lead lets the workers loop for the time, and returns their operations a second. */
static double lead(struct board *b)
{
	uint64_t ops = 0;
	int64_t ended;

	await_count(&b->ready, b->workers);
	count_in(&b->started);
	nanosleep(&(struct timespec){b->milliseconds / 1000, b->milliseconds % 1000 * 1000000L}, NULL);
	while (b->began == 0)
		usleep(1000);
	b->stop = true;
	ended = read_clock();
	await_count(&b->finished, b->workers);
	for (int i = 0; i < b->workers; i++)
		ops += b->each[i].ops;
	return 1e9 * ops / (ended - b->began);
}

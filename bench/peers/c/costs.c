/*
 * A check on atomstress costs by another method. It times single operations between
 * fenced readings of the cycle counter, with no chain. It flushes nothing: a line in
 * memory is one that a sweep of a large buffer has pushed out of the caches.
 *
 * Usage: costs CPU. For each line "STATE PARTNER" on standard input, it prints a line
 * with the nanoseconds of load, store, exchange, add, or, cas, failed-cas and load-cas.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { SAMPLES = 1000, PAGE = 4096, HELD = 7 };
enum { IDLE, WRITE, READ, LEAVE };
/* Lines come from the first half of the buffer, and the second half evicts them. */
static const size_t HALF = (size_t)512 << 20;

#if defined(__x86_64__)
#define FENCE() __asm__ volatile("mfence" ::: "memory")
static inline void relax(void) { __asm__ volatile("pause"); }
static inline uint64_t ticks(void)
{
	uint32_t low, high;
	__asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high)::"memory");
	return (uint64_t)high << 32 | low;
}
#elif defined(__aarch64__)
#define FENCE() __asm__ volatile("dsb ish" ::: "memory")
static inline void relax(void) { __asm__ volatile("isb"); }
static inline uint64_t ticks(void)
{
	uint64_t count;
	__asm__ volatile("dsb ish; isb; mrs %0, cntvct_el0; isb" : "=r"(count)::"memory");
	return count;
}
#else
#error "costs needs amd64 or arm64"
#endif

#define TIMED(name, operation)                                                \
	static __attribute__((noinline)) uint64_t name(volatile uint32_t *p)  \
	{                                                                     \
		uint32_t seen = 0;                                            \
		uint64_t start = ticks();                                     \
		operation;                                                    \
		__asm__ volatile("" ::"r"(seen));                             \
		return ticks() - start;                                       \
	}

TIMED(op_nothing, (void)p)
TIMED(op_load, seen = *p)
TIMED(op_store, *p = 1; FENCE())
TIMED(op_exchange, seen = __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST))
TIMED(op_add, seen = __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST))
TIMED(op_or, __atomic_fetch_or(p, 8, __ATOMIC_SEQ_CST))
TIMED(op_cas, seen = __sync_val_compare_and_swap(p, HELD, 1))
TIMED(op_failed_cas, seen = __sync_val_compare_and_swap(p, HELD + 1, 1))
TIMED(op_load_cas, seen = __sync_val_compare_and_swap(p, *p, 1))

static uint64_t (*const operations[])(volatile uint32_t *) = {op_load, op_store, op_exchange, op_add, op_or, op_cas, op_failed_cas, op_load_cas};

static struct {
	_Alignas(256) volatile uint32_t *volatile word;
	_Atomic int job;
	_Alignas(256) char end;
} box;

static char *buffer;

static void die(const char *what)
{
	perror(what);
	exit(1);
}

static void pin(int cpu)
{
	cpu_set_t *set = CPU_ALLOC(cpu + 1);
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	if (sched_setaffinity(0, size, set))
		die("sched_setaffinity");
	CPU_FREE(set);
}

static double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

static void linger(double ns)
{
	for (double end = now() + ns; now() < end;)
		;
}

static void *partner(void *cpu)
{
	pin(*(int *)cpu);
	for (int job; (job = box.job) != LEAVE; relax()) {
		if (job == WRITE)
			*box.word = HELD;
		else if (job == READ)
			(void)*box.word;
		if (job != IDLE)
			box.job = IDLE;
	}
	return NULL;
}

static void ask(int job, volatile uint32_t *word)
{
	box.word = word;
	for (box.job = job; box.job != IDLE;)
		relax();
}

static void fill(char *start, size_t size)
{
	for (size_t at = 0; at < size; at += 64)
		*(volatile uint32_t *)(start + at) = HELD;
}

/* cold_word returns a word of a page that has not been used since the last eviction. */
static volatile uint32_t *cold_word(void)
{
	static size_t used;
	size_t pages = HALF / PAGE;
	if (++used % pages == 0)
		fill(buffer, 2 * HALF);
	char *page = buffer + used * 40503 % pages * PAGE;
	(void)*(volatile char *)(page + PAGE - 64); /* It fills the TLB. */
	return (uint32_t *)(page + rand() % 24 * 128);
}

static volatile uint32_t *prepare(const char *state)
{
	static _Alignas(PAGE) char warm[64 * PAGE];
	if (!strcmp(state, "memory"))
		return cold_word();
	volatile uint32_t *word = (uint32_t *)(warm + rand() % (sizeof warm / 128) * 128);
	*word = HELD;
	if (strcmp(state, "own"))
		ask(WRITE, word);
	if (!strcmp(state, "shared")) {
		(void)*word;
		ask(READ, word);
		(void)*word;
	}
	return word;
}

static int ascending(const void *a, const void *b) { return (*(uint64_t *)a > *(uint64_t *)b) - (*(uint64_t *)a < *(uint64_t *)b); }

/* mean leaves out the slowest two thousandths, which is where interrupts fall. */
static double mean(uint64_t *times)
{
	int kept = SAMPLES - SAMPLES / 500;
	double sum = 0;
	qsort(times, SAMPLES, sizeof *times, ascending);
	for (int i = 0; i < kept; i++)
		sum += times[i];
	return sum / kept;
}

static void measure(const char *state)
{
	for (size_t op = 0; op < sizeof operations / sizeof *operations; op++) {
		static uint64_t with[SAMPLES], without[SAMPLES];
		double start = now();
		uint64_t first = ticks();
		for (int i = 0; i < SAMPLES; i++) {
			volatile uint32_t *word = prepare(state);
			FENCE();
			linger(300 + rand() % 100); /* Traffic ends, and the counter's steps fall anywhere. */
			with[i] = operations[op](word);
			linger(rand() % 100);
			without[i] = op_nothing(word);
		}
		double tick = (now() - start) / (ticks() - first);
		printf("%.3f ", (mean(with) - mean(without)) * tick);
	}
	puts("");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return fputs("usage: costs CPU\n", stderr), 2;
	pin(atoi(argv[1]));
	buffer = mmap(NULL, 2 * HALF, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buffer == MAP_FAILED)
		die("mmap");
	madvise(buffer, 2 * HALF, MADV_HUGEPAGE);
	fill(buffer, 2 * HALF);
	char state[16];
	for (int cpu; scanf("%15s %d", state, &cpu) == 2;) {
		pthread_t thread;
		box.job = IDLE;
		if (cpu >= 0 && pthread_create(&thread, NULL, partner, &cpu))
			die("pthread_create");
		measure(state);
		box.job = LEAVE;
		if (cpu >= 0)
			pthread_join(thread, NULL);
	}
	return 0;
}

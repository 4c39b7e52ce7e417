/*
 * The tight loops of the scenarios fetch-add, fetch-or and exchange, on a shared
 * 32-bit word, as a C programmer would write them.
 *
 * Usage: loops NAME "MILLISECONDS WORKERS CPU,CPU..."
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>

#include "plain.h"

/* LOOP does four operations for each look at the flag. */
#define LOOP(name, four_operations)                                   \
	static void name(struct board *b, struct worker *w)           \
	{                                                             \
		uint32_t *word = shared_state(b), bit = w->id % 32;   \
		uint32_t mask = 1u << bit, value = w->random;         \
		uint64_t ops = 0, tally = 0, errors = 0;              \
		for (; running(b); ops += 4) {                        \
			four_operations;                              \
		}                                                     \
		w->ops = ops, w->tally = tally + value + mask, w->errors = errors; \
	}

#define FOUR(operation) tally += operation; tally += operation; tally += operation; tally += operation

LOOP(xadd, FOUR(__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST)))
LOOP(xchg, FOUR(__atomic_exchange_n(word, value += 0x61C88647, __ATOMIC_SEQ_CST)))

/*
 * TOGGLE sets the worker's bit twice and clears it twice. Each gives whether it found
 * the bit set, or 0 if it ignores its result.
 */
#define TOGGLE(set, clear) errors += set; tally += set; tally += clear; tally += clear

/* Each swap returns the old word, after replacing it with (old & keep) | add. */
static inline uint32_t hoisted_swap(uint32_t *word, uint32_t keep, uint32_t add)
{
	uint32_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(word, &old, (old & keep) | add, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		;
	return old;
}

static inline uint32_t reread_swap(uint32_t *word, uint32_t keep, uint32_t add)
{
	for (;;) {
		uint32_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
		if (__sync_bool_compare_and_swap(word, old, (old & keep) | add))
			return old;
	}
}

/* gcc makes LOCK BTS of the builtin only in some versions and contexts. */
static inline bool test_and_set(uint32_t *word, uint32_t bit)
{
#ifdef __x86_64__
	bool was_set;
	__asm__ volatile("lock btsl %2, %0" : "+m"(*word), "=@ccc"(was_set) : "r"(bit) : "memory");
	return was_set;
#else
	return __atomic_fetch_or(word, 1u << bit, __ATOMIC_SEQ_CST) >> bit & 1;
#endif
}

#define BLIND_OR (__atomic_fetch_or(word, mask, __ATOMIC_SEQ_CST), 0)
#define BLIND_AND (__atomic_fetch_and(word, ~mask, __ATOMIC_SEQ_CST), 0)

LOOP(lock_or, TOGGLE(BLIND_OR, BLIND_AND))
LOOP(lock_bts, TOGGLE(test_and_set(word, bit), BLIND_AND))
LOOP(hoisted, TOGGLE((hoisted_swap(word, ~0u, mask) & mask) != 0, (hoisted_swap(word, ~mask, 0) & mask) != 0))
LOOP(reread, TOGGLE((reread_swap(word, ~0u, mask) & mask) != 0, (reread_swap(word, ~mask, 0) & mask) != 0))

static const struct {
	const char *name;
	void (*loop)(struct board *, struct worker *);
} loops[] = {{"xadd", xadd}, {"xchg", xchg}, {"or", lock_or}, {"bts", lock_bts}, {"hoisted", hoisted}, {"reread", reread}};

static struct board board;
static void (*chosen)(struct board *, struct worker *);

static void *thread(void *worker)
{
	work(&board, worker, chosen);
	return NULL;
}

/* sound checks the word at rest. Beyond 32 workers they share bits. */
static bool sound(void)
{
	uint32_t word = *(uint32_t *) shared_state(&board), ops = 0, errors = 0;
	for (int i = 0; i < board.workers; i++)
		ops += board.each[i].ops, errors |= board.each[i].errors;
	return chosen == xchg || (chosen == xadd ? word == ops : word == 0 && (errors == 0 || board.workers > 32));
}

static int fail(const char *why)
{
	fprintf(stderr, "%s\n", why);
	return 1;
}

int main(int argc, char **argv)
{
	pthread_t unused;
	double rate;

	for (size_t i = 0; argc == 3 && i < sizeof loops / sizeof *loops; i++)
		if (strcmp(argv[1], loops[i].name) == 0)
			chosen = loops[i].loop;
	if (chosen == NULL || !set_up(&board, argv[2]))
		return fail("usage: loops NAME \"MILLISECONDS WORKERS CPU,CPU...\"");
	for (int i = 0; i < board.workers; i++)
		if (pthread_create(&unused, NULL, thread, &board.each[i]) != 0)
			return fail("cannot start a thread");
	rate = lead(&board);
	if (board.failed || !sound())
		return fail("a worker could not be pinned, or the word was wrong at rest");
	printf("%.0f ops/s\n", rate);
	return 0;
}

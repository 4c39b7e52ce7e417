/*
 * A PostgreSQL extension that runs the lwlock scenario on the server's own
 * LWLock. The workers are background workers: real server processes, each with
 * its PGPROC and semaphore.
 *
 *     SELECT peer_run('path of this library', READS, WORK, TIME_WAITS, 'MILLISECONDS WORKERS CPU,CPU...');
 *
 * It returns the rate, or with TIME_WAITS the p99 wait in nanoseconds.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "utils/builtins.h"

#include "plain.h"

PG_MODULE_MAGIC;

/* Waits are counted in 16 bins for each doubling. */
#define WAIT_BINS (16 * 40)

/* The ledger is two counters that only a writer ever sees differ. */
struct guarded {
	uint64_t first, second;
	_Alignas(LINE) LWLock lock;
};

struct run {
	struct board board;
	int reads, units;
	bool time_waits;
	uint32_t waits[MOST_WORKERS][WAIT_BINS];
};

/* multiply is atomstress's unit of work: a call, chained to the last. */
static __attribute__((noinline)) void multiply(int64_t n)
{
	static uint64_t product = 1;
	uint64_t x = product;
	for (; n > 0; n--) {
		x *= x;
		__asm__ volatile("" : "+r"(x));
	}
	product = x;
}

/* compute keeps the compiler from moving the counters' accesses across it. */
static inline void compute(int units)
{
	if (units > 0)
		multiply(units);
	pg_compiler_barrier();
}

static int wait_bin(int64_t ns)
{
	int shift = ns < 32 ? 0 : 59 - __builtin_clzll(ns);
	return Min(16 * shift + (ns >> shift), WAIT_BINS - 1);
}

static double bin_middle(int bin)
{
	int shift = bin < 32 ? 0 : bin / 16 - 1;
	return ((2LL * (bin - 16 * shift) + 1) << shift) / 2;
}

static pg_attribute_always_inline void traffic(struct board *b, struct worker *w, uint32_t *waits)
{
	struct run *r = (struct run *) b;
	struct guarded *g = shared_state(b);
	const uint64_t odds = ((uint64_t) r->reads << 32) / 100;
	const int units = r->units;

	for (; running(b); w->ops++) {
		int64_t asked = waits ? read_clock() : 0;
		bool reading;

		w->random = w->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
		reading = w->random >> 32 < odds;
		LWLockAcquire(&g->lock, reading ? LW_SHARED : LW_EXCLUSIVE);
		if (waits)
			waits[wait_bin(read_clock() - asked)]++;
		if (reading) {
			uint64_t first = g->first;
			compute(units);
			w->errors |= first ^ g->second;
		} else {
			g->first++;
			compute(units);
			g->second++;
			w->tally++;
		}
		LWLockRelease(&g->lock);
		compute(units);
	}
}

static void plain_loop(struct board *b, struct worker *w) { traffic(b, w, NULL); }
static void timing_loop(struct board *b, struct worker *w) { traffic(b, w, ((struct run *) b)->waits[w->id]); }

PGDLLEXPORT void peer_worker(Datum handle);

void peer_worker(Datum handle)
{
	dsm_segment *segment;
	struct run *r;
	int id;

	BackgroundWorkerUnblockSignals();
	if ((segment = dsm_attach(DatumGetUInt32(handle))) == NULL)
		return; /* The leader has already gone. */
	r = dsm_segment_address(segment);
	memcpy(&id, MyBgworkerEntry->bgw_extra, sizeof id);
	work(&r->board, &r->board.each[id], r->time_waits ? timing_loop : plain_loop);
}

static bool sound(struct board *b)
{
	const struct guarded *g = shared_state(b);
	uint64_t writes = 0, torn = 0;
	for (int i = 0; i < b->workers; i++)
		writes += b->each[i].tally, torn |= b->each[i].errors;
	return !b->failed && torn == 0 && g->first == writes && g->second == writes;
}

static double p99_wait(const struct run *r)
{
	uint64_t ops = 0, longer = 0;
	int bin = WAIT_BINS;
	for (int i = 0; i < r->board.workers; i++)
		ops += r->board.each[i].ops;
	while (bin > 0 && 100 * longer <= ops) {
		bin--;
		for (int i = 0; i < r->board.workers; i++)
			longer += r->waits[i][bin];
	}
	return bin_middle(bin);
}

/* If the leader fails, no worker may be left waiting for it. */
static void dismiss(dsm_segment *segment, Datum board)
{
	struct board *b = (struct board *) DatumGetPointer(board);
	b->stop = true;
	b->began = 1;
	count_in(&b->started);
}

PG_FUNCTION_INFO_V1(peer_run);
Datum peer_run(PG_FUNCTION_ARGS)
{
	const char *library = text_to_cstring(PG_GETARG_TEXT_PP(0));
	BackgroundWorker worker = {
		.bgw_name = "lwlock peer",
		.bgw_function_name = "peer_worker",
		.bgw_flags = BGWORKER_SHMEM_ACCESS,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_notify_pid = MyProcPid,
	};
	BackgroundWorkerHandle *handles[MOST_WORKERS];
	dsm_segment *segment = dsm_create(sizeof(struct run), 0);
	struct run *r = memset(dsm_segment_address(segment), 0, sizeof *r);
	struct board *b = &r->board;
	double figure;

	on_dsm_detach(segment, dismiss, PointerGetDatum(b));
	if (strlcpy(worker.bgw_library_name, library, sizeof worker.bgw_library_name) >= sizeof worker.bgw_library_name)
		elog(ERROR, "the path %s is too long for a background worker: set TMPDIR to a shorter one", library);
	if (!set_up(b, text_to_cstring(PG_GETARG_TEXT_PP(4))))
		elog(ERROR, "the settings must be MILLISECONDS WORKERS CPU,CPU...");
	r->reads = PG_GETARG_INT32(1), r->units = PG_GETARG_INT32(2), r->time_waits = PG_GETARG_BOOL(3);
	LWLockInitialize(&((struct guarded *) shared_state(b))->lock, LWTRANCHE_FIRST_USER_DEFINED);

	worker.bgw_main_arg = UInt32GetDatum(dsm_segment_handle(segment));
	for (int id = 0; id < b->workers; id++) {
		pid_t pid;
		memcpy(worker.bgw_extra, &id, sizeof id);
		if (!RegisterDynamicBackgroundWorker(&worker, &handles[id]) || WaitForBackgroundWorkerStartup(handles[id], &pid) != BGWH_STARTED)
			elog(ERROR, "cannot start worker %d", id);
	}
	figure = lead(b);
	for (int id = 0; id < b->workers; id++)
		WaitForBackgroundWorkerShutdown(handles[id]);
	if (!sound(b))
		elog(ERROR, "a worker could not be pinned, or the counters were wrong at rest");
	if (r->time_waits)
		figure = p99_wait(r);
	dsm_detach(segment);
	PG_RETURN_INT64((int64) figure);
}

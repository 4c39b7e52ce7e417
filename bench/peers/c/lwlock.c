/*
 * A PostgreSQL extension that runs the lwlock scenario on the server's own
 * LWLock. The workers are background workers: real server processes, each with
 * its PGPROC and semaphore. One session leads them:
 *
 *     SELECT peer_start('path of this library', 'READS HOLD THINK CPU...');
 *     SELECT peer_turn('LEAD_NS LENGTH_NS CLOCKED');
 *     SELECT peer_stop();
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
#include "utils/memutils.h"

#include "harness.h"
#include "traffic.h"

PG_MODULE_MAGIC;

struct guarded {
	struct ledger ledger;
	LWLock lock;
};

/* multiply is internal/workload's unit of work: a call, chained to the last. */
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

/* work keeps the compiler from moving the counters' accesses across it. */
static inline void work(int units)
{
	if (units > 0)
		multiply(units);
	pg_compiler_barrier();
}

static void build(struct board *b, void *shared)
{
	LWLockInitialize(&((struct guarded *) shared)->lock, LWTRANCHE_FIRST_USER_DEFINED);
}

static void batch(const struct board *b, void *shared, struct seat *s, int64_t n)
{
	struct guarded *g = shared;
	const uint64_t odds = read_odds(b);
	const int hold = b->hold, think = b->think;

	for (; n > 0; n--) {
		if (throw_dice(&s->own.random) < odds) {
			uint64_t first;
			LWLockAcquire(&g->lock, LW_SHARED);
			first = g->ledger.first;
			work(hold);
			s->own.errors |= first ^ g->ledger.second;
		} else {
			LWLockAcquire(&g->lock, LW_EXCLUSIVE);
			g->ledger.first++;
			work(hold);
			g->ledger.second++;
			s->own.tally++;
		}
		LWLockRelease(&g->lock);
		work(think);
	}
}

static const struct workload lwlock = {build, batch, check_ledger};

PGDLLEXPORT void peer_worker(Datum handle);

void peer_worker(Datum handle)
{
	dsm_segment *segment;
	struct board *b;
	int id;

	BackgroundWorkerUnblockSignals();
	if ((segment = dsm_attach(DatumGetUInt32(handle))) == NULL)
		return; /* The leader has already gone. */
	b = dsm_segment_address(segment);
	memcpy(&id, MyBgworkerEntry->bgw_extra, sizeof id);
	serve(b, &lwlock, &b->seats[id]);
}

/* The leader's state. */
static dsm_segment *segment;
static struct board *board;
static BackgroundWorkerHandle *workers[MOST_WORKERS];

static void on_detach(dsm_segment *detached, Datum unused) { dismiss(board); }

PG_FUNCTION_INFO_V1(peer_start);
Datum peer_start(PG_FUNCTION_ARGS)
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
	MemoryContext caller;

	if (board != NULL)
		elog(ERROR, "this session has already started its workers");
	if (strlcpy(worker.bgw_library_name, library, sizeof worker.bgw_library_name) >= sizeof worker.bgw_library_name)
		elog(ERROR, "the path %s is too long for a background worker: set TMPDIR to a shorter one", library);
	segment = dsm_create(sizeof *board, 0);
	dsm_pin_mapping(segment);
	board = memset(dsm_segment_address(segment), 0, sizeof *board);
	on_dsm_detach(segment, on_detach, 0);
	if (!set_up(board, text_to_cstring(PG_GETARG_TEXT_PP(1))))
		elog(ERROR, "the settings must be READS HOLD THINK CPU...");

	worker.bgw_main_arg = UInt32GetDatum(dsm_segment_handle(segment));
	caller = MemoryContextSwitchTo(TopMemoryContext);
	for (int id = 0; id < board->workers; id++) {
		pid_t pid;
		memcpy(worker.bgw_extra, &id, sizeof id);
		if (!RegisterDynamicBackgroundWorker(&worker, &workers[id]) || WaitForBackgroundWorkerStartup(workers[id], &pid) != BGWH_STARTED)
			elog(ERROR, "cannot start worker %d", id);
	}
	MemoryContextSwitchTo(caller);
	PG_RETURN_TEXT_P(cstring_to_text("started"));
}

static void need_workers(void)
{
	if (board == NULL)
		elog(ERROR, "call peer_start first");
}

PG_FUNCTION_INFO_V1(peer_turn);
Datum peer_turn(PG_FUNCTION_ARGS)
{
	const char *line;

	need_workers();
	if ((line = lead_turn(board, text_to_cstring(PG_GETARG_TEXT_PP(0)))) == NULL)
		elog(ERROR, "a worker was off its CPU, or the counters were wrong at rest");
	PG_RETURN_TEXT_P(cstring_to_text(line));
}

PG_FUNCTION_INFO_V1(peer_stop);
Datum peer_stop(PG_FUNCTION_ARGS)
{
	int started;

	need_workers();
	started = board->workers;
	dsm_detach(segment);
	board = NULL;
	for (int id = 0; id < started; id++)
		WaitForBackgroundWorkerShutdown(workers[id]);
	PG_RETURN_TEXT_P(cstring_to_text("stopped"));
}

package strategies

// Table has a row for each strategy. After a change, run
//
//	go generate ./internal/gen
//
// New rows go last: a row's index is the length of its type in package atomics.
var Table = []Strategy{
	{
		Name: "reread", Type: "Reread", Purpose: "CAS loop that reads the word before every try",
		X86: always(Reread), ARM: always(Reread),
	},
	{
		Name: "hoisted", Type: "Hoisted", Purpose: "CAS loop that reads the word once",
		X86: always(Hoisted), ARM: always(Hoisted),
	},
	{
		Name: "intrinsic", Type: "Intrinsic", Purpose: "sync/atomic, as the Go compiler emits it", Source: Compiler,
		X86: Recipe{Fetch: Reread, Bit: Reread, Blind: Direct, Add: Direct, Exchange: Direct},
		ARM: always(Direct),
	},
	{
		Name: "gcc", Type: "GCC", Purpose: "the 2017 patch: GCC's builtins for or, and and add; hoisted where they loop, and for exchange",
		X86: Recipe{Fetch: Hoisted, Bit: Hoisted, Blind: Direct, Add: Direct, Exchange: Hoisted},
		// The patch left exchange to PostgreSQL's own loop.
		ARM: Recipe{Fetch: Direct, Bit: Direct, Blind: Direct, Add: Direct, Exchange: Hoisted},
	},
	{
		Name: "tuned", Type: "Tuned", Purpose: "the best instruction for each use",
		X86: Recipe{Fetch: Hoisted, Bit: Direct, Blind: Direct, Add: Direct, Exchange: Direct},
		ARM: always(Direct),
	},
	{
		Name: "backoff", Type: "Backoff", Purpose: "hoisted, with bounded exponential pauses between tries",
		X86: always(Backoff), ARM: always(Backoff),
	},
	{
		Name: "spinlock", Type: "Spinlock", Purpose: "the emulation for machines without atomics", Source: Emulation,
		X86: Recipe{Fetch: Hoisted, Bit: Hoisted, Blind: Hoisted, Add: Direct, Exchange: Hoisted},
		ARM: Recipe{Fetch: Hoisted, Bit: Hoisted, Blind: Hoisted, Add: Direct, Exchange: Hoisted},
	},
}

// The methods that the rows are made of.
var (
	// Direct is the machine's own operation, which no rival can make fail.
	Direct  = Method{Name: "direct"}
	Reread  = Method{Name: "reread", Retries: true, Rereads: true}
	Hoisted = Method{Name: "hoisted", Retries: true}
	Backoff = Method{Name: "backoff", Retries: true, BacksOff: true}
)

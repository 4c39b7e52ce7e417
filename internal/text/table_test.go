package text

import (
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func TestTable(t *testing.T) {
	table := NewTable(Left("name"), Left("unused"), Right("rate").AtLeast(6), Left("note"))
	table.Indent = "  "
	table.Add("锁e\u0301", "", "1.00k", "try sweep --time 5s")
	table.Add("<b>|\x1b[2J\n", "", "40.6M")
	table.Add("short")
	table.DropEmpty()
	testutil.Golden(t, "table.txt", table.String()+table.Line("x", "1")+"\n"+table.Markdown()+"\n"+table.HTML()+"\n")
}

func TestTableWithoutHeadings(t *testing.T) {
	table := NewTable(Left(""), Left(""))
	table.Add("a", "b")
	table.Add("ccc", "d")
	if got, want := table.String(), "a    b\nccc  d\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

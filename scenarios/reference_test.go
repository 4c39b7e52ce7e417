package scenarios

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReferencesShareNoCodeWithWhatTheySteady(t *testing.T) {
	paths, _ := filepath.Glob("*.go")
	homes, used := map[string]string{}, map[string]string{}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(path, "reference") {
			for _, name := range file.Unresolved {
				used[name.Name] = path
			}
			continue
		}
		for name := range file.Scope.Objects {
			homes[name] = path
		}
	}
	if used["Workload"] == "" || homes["Workload"] == "" {
		t.Fatal("found no reference workload that builds a Workload")
	}
	for name, path := range used {
		// The exported names are the frame in which every workload runs.
		if home := homes[name]; home != "" && !ast.IsExported(name) {
			t.Errorf("%s uses %s, of %s", path, name, home)
		}
	}
}

func TestParkingCheckCanFail(t *testing.T) {
	for _, c := range []struct {
		line    *parkingLine
		visitor parkingVisitor
		sound   bool
	}{
		{&parkingLine{first: 1 << 33, second: 1 << 33}, parkingVisitor{writes: 1 << 33}, true},
		{&parkingLine{first: 2, second: 1}, parkingVisitor{writes: 2}, false},
		{&parkingLine{}, parkingVisitor{torn: 1}, false},
	} {
		if err := checkParking([]*parkingLine{c.line}, []*parkingVisitor{&c.visitor}); (err == nil) != c.sound {
			t.Errorf("%+v: got %v", c.visitor, err)
		}
	}
}

func TestReferenceChecksHoldPastFourBillionOperations(t *testing.T) {
	const done = 1<<32 - scatterLap
	s := scatter{table: scatterTable(), steps: done, sum: done / scatterLap * scatterLapSum()}
	s.run(2*scatterLap + 5)
	if err := s.check(); err != nil {
		t.Error(err)
	}

	word := new(oneWord)
	load := xaddReference.Build(&Env{Workers: 1, Memory: word})
	*(*uint32)(word.Alloc(4)) = done
	load.Start(&Worker{})(scatterLap + 5)
	if err := load.Check(1<<32 + 5); err != nil {
		t.Error(err)
	}
}

package c2c

import (
	"bytes"
	"compress/gzip"
	"reflect"
	"strings"
	"testing"
)

const cleanCSV = ",,,\n7.5,,,\n40,41,,\n42,43,8,\n"

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func TestReadCSVAsItIsSaved(t *testing.T) {
	want := [][]float64{{0, 7.5, 40, 42}, {7.5, 0, 41, 43}, {40, 41, 0, 8}, {42, 43, 8, 0}}
	for name, text := range map[string]string{
		"clean":          cleanCSV,
		"gzipped":        gzipped(cleanCSV),
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(cleanCSV, "\n", "\r\n"),
		"empty rows":     "\n,,,\n" + strings.ReplaceAll(cleanCSV, "\n", "\n\n") + ",,,\n",
		"decimal commas": strings.NewReplacer(",", ";", ".", ",").Replace(cleanCSV),
		"trimmed":        "7.5\n40, 41\n42, 43, 8",
		"both halves":    "0,7,40,42\n8,0,41,43\n40,41,0,8\n42,43,8,0",
		"numpy":          "0.000e+00 7.5e+00 4.0e+01 4.2e+01\n7.5e+00 0.000e+00 4.1e+01 4.3e+01\n40 41 0 8 \n42  43  8  0\n",
		"three decimals": "7,500\n40,0\t41,000\n42\t43\t8",
		"JSON":           `{"cpus":[0,1,2,3],"latency_ns":[[null,7.5,40,42],[7.5,null,41,43],[40,41,null,8],[42,43,8,null]]}`,
	} {
		if m, err := read(strings.NewReader(text)); err != nil || !reflect.DeepEqual(m.NS, want) {
			t.Errorf("%s: %v, %v", name, m, err)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "empty",
		",,,\n7.5,,,\n40,41,,\n":        "cut short",
		",,,\n7.5,,,\n40,41,,\n42,4":    "cut short",
		",,\n7,,\n-4,5,":                "line 3, column 1",
		",,\n7,,\n4,Inf,":               "line 3, column 2",
		",,\n7,,\nfast,5,":              `"fast" is not a number`,
		",,\n7,3,\n4,5,":                "diagonal",
		",1,2,3\n1,,,\n2,7,,\n3,4,5,":   "numbers the columns",
		",,,\n7,,,\n,,,\n,,8,":          "link CPU 2",
		strings.Repeat(",", 5000):       "limit of 2048",
		gzipped(cleanCSV)[:30]:          "EOF",
		"20\n2,018\t90":                 "no other cell tells",
		"20\n2.018;90":                  "no other cell tells",
		",\x00":                         "UTF-8",
		`{"kind":"header"}`:             "lacks",
		`{"cpus":[0,1],"latency_ns":[[`: "not a whole",
		`{"cpus":[1,1],"latency_ns":[[null,5],[5,null]]}`: "distinct",
		`{"cpus":[0,1],"latency_ns":[[null,5]]}`:          "2 rows of 2",
	} {
		if _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestThousandsFollowTheFilesDecimalMark(t *testing.T) {
	for _, text := range []string{"20.5\n2,018\t90", "20,5\n2.018;90", "20.5\n\"2,018\",90", "20\n2\u202f018;90"} {
		if m, err := read(strings.NewReader(text)); err != nil || m.NS[2][0] != 2018 {
			t.Errorf("%q: %v, %v", text, m, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(cleanCSV)
	f.Add(",,,,,\n8,,,,,\n40,,,,,\n,43,9,,,\n99,,120,,,\n1,2,3,400,5,")
	f.Add(`{"cpus":[4,2,7],"sysfs":[{"id":4},{"id":2},{"id":7,"core":1}],"latency_ns":[[null,5,9],[5,null,null],[9,null,null]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := read(strings.NewReader(text))
		if err != nil {
			return
		}
		data, err := m.Analyze().JSON()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := read(bytes.NewReader(data)); err != nil || !reflect.DeepEqual(again.NS, m.NS) || !reflect.DeepEqual(again.Sysfs, m.Sysfs) {
			t.Fatalf("%s reads back as %v, %v", data, again, err)
		}
	})
}

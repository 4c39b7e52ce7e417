package sys

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"
)

func TestTextIsUTF8WithinItsLimit(t *testing.T) {
	want := strings.Repeat("a", 100)
	for _, saved := range []string{want, "\uFEFF" + want, "\xff\xfe" + strings.Repeat("a\x00", 100), "\xfe\xff" + strings.Repeat("\x00a", 100)} {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		w.Write([]byte(saved))
		w.Close()
		for _, file := range []string{saved, zipped.String()} {
			if got, err := ReadText(strings.NewReader(file), int64(len(saved))); err != nil || string(got) != want {
				t.Errorf("%.8q: %.8q, %v", file, got, err)
			}
			if _, err := ReadText(strings.NewReader(file), int64(len(saved)-1)); !errors.Is(err, ErrTooLarge) {
				t.Errorf("%.8q past the limit: %v", file, err)
			}
		}
	}
}

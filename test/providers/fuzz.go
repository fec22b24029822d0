package providers

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodemend/nodemend/internal/step/provider"
)

var fileName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// Fuzz puts any text in the place of one JSON value, in one of the fake's answers. The provider must still keep
// its contract: it shows no secret, restarts the machine at most once, and gives valid notices and files.
func Fuzz(f *testing.F, join func(*testing.T) Subject) {
	for i, text := range []string{"null", `""`, "{}", "[null]", "-1", `"a\nb/../c"`, `{"a`} {
		f.Add(uint8(i), uint8(0), text)
		f.Add(uint8(i+3), uint8(i+1), text)
	}
	f.Fuzz(func(t *testing.T, answer, value uint8, text string) {
		if strings.Contains(text, "//") {
			t.Skip("a link could lead away from the fake")
		}
		s := join(t)
		var answers atomic.Int64
		s.Garble(func(body []byte) []byte {
			if answers.Add(1)-1 != int64(answer%32) {
				return body
			}
			return replaceValue(body, int(value), text)
		})
		restart := begin(t, s, Restart)
		restart.next()
		if restart.count() > 1 {
			restart.expectCount(1)
		}
		restart.readsWithinTheContract()
		if restart.provider.Report != nil {
			report := begin(t, s, Report)
			for range 4 {
				report.next()
			}
		}
	})
}

func (r *run) readsWithinTheContract() {
	if r.provider.Notices != nil {
		events, _ := r.provider.Notices(r.t.Context()) // it may refuse the answer
		for _, event := range events {
			if err := event.Validate(); err != nil {
				r.t.Errorf("the notice %+v is not valid: %v", event, err)
			}
		}
	}
	if r.provider.Evidence != nil {
		files, _ := r.provider.Evidence(r.t.Context(), r.req) // likewise
		for _, file := range files {
			if !fileName.MatchString(file.Name) || len(file.Data) > provider.MaxFileBytes || len(files) > provider.MaxFiles {
				r.t.Errorf("one of %d files is %q, of %d bytes", len(files), file.Name, len(file.Data))
			}
		}
	}
}

// replaceValue counts the values of a document from 0, which is the whole of it, and starts again after the last.
func replaceValue(document []byte, n int, text string) []byte {
	var starts []int
	for start := range document {
		before := bytes.TrimRight(document[:start], " \t\n")
		if len(before) == 0 || bytes.HasSuffix(before, []byte(`":`)) || bytes.HasSuffix(before, []byte("[")) {
			starts = append(starts, start)
		}
	}
	if len(starts) == 0 {
		return []byte(text)
	}
	start := starts[n%len(starts)]
	decoder := json.NewDecoder(bytes.NewReader(document[start:]))
	_ = decoder.Decode(new(json.RawMessage)) // in an empty list there is none, and the text goes in
	return slices.Concat(document[:start], []byte(text), document[start+int(decoder.InputOffset()):])
}

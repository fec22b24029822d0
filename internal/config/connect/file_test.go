package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEditThatWouldLoseAnAnchorIsNotWritten(t *testing.T) {
	const written = "scrape_configs: &none\nremote_write: *none\n"
	file := filepath.Join(t.TempDir(), "prometheus.yml")
	if err := os.WriteFile(file, []byte(written), 0o600); err != nil {
		t.Fatal(err)
	}
	e, err := Prometheus(file, Site{URL: "http://127.0.0.1:9780"})
	if err != nil {
		t.Fatal(err)
	}
	if err := e.Write(t.Context()); err == nil || !strings.Contains(err.Error(), "by hand") {
		t.Errorf("got %v", err)
	}
	if now, _ := os.ReadFile(file); string(now) != written {
		t.Errorf("the file is now:\n%s", now)
	}
}

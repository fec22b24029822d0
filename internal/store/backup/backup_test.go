package backup

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/store"
)

// The tests of package store move whole stores through backups, and those of package migrate read format 1.

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v; want one with %q", err, words)
	}
}

func smallBackup(t testing.TB) []byte {
	ctx := t.Context()
	s, err := store.Open(ctx, store.Options{DataDir: t.TempDir()})
	must(t, err)
	defer s.Close()
	_, err = s.Claim(ctx, func(store.Record) error { return nil })
	must(t, err)
	must(t, s.Append(ctx, store.Delivery{Source: "alertmanager", Events: []bus.Event{{Name: "FanStopped", Node: "gpu-4"}}}))
	must(t, s.Commit(ctx, []store.Record{{ID: "a", Data: []byte("{}"), Private: []byte("{}")}}, store.Checkpoint{}))
	var file bytes.Buffer
	must(t, Write(ctx, s, &file))
	return file.Bytes()
}

func restore(t *testing.T, opts store.Options, file []byte) error {
	_, err := Restore(t.Context(), opts, bytes.NewReader(file), nil)
	return err
}

func repacked(t *testing.T, file []byte, from, to string) []byte {
	t.Helper()
	unpacker, err := gzip.NewReader(bytes.NewReader(file))
	must(t, err)
	plain, err := io.ReadAll(unpacker)
	must(t, err)
	var changed bytes.Buffer
	packer := gzip.NewWriter(&changed)
	_, err = packer.Write(bytes.Replace(plain, []byte(from), []byte(to), 1))
	must(t, errors.Join(err, packer.Close()))
	return changed.Bytes()
}

func TestABadBackupIsRefusedBeforeAnythingIsTouched(t *testing.T) {
	t.Parallel()
	file, opts := smallBackup(t), store.Options{DataDir: t.TempDir()}
	wantError(t, restore(t, opts, []byte("mode: enforce\n")), "no backup")
	wantError(t, restore(t, opts, file[:len(file)-30]), "cut short")
	wantError(t, restore(t, opts, repacked(t, file, "gpu-4", "gpu-7")), "checksum is wrong")
	wantError(t, restore(t, opts, repacked(t, file, `"nodemend_backup":1`, `"nodemend_backup":2`)), "newer nodemend")
	wantError(t, restore(t, opts, repacked(t, file, `"format":2`, `"format":3`)), "newer nodemend")
	wantError(t, restore(t, opts, append(bytes.Clone(file), file...)), "follows its end")
	for length := range len(file) {
		if _, err := Read(bytes.NewReader(file[:length])); err == nil {
			t.Fatalf("%d of %d bytes passed", length, len(file))
		}
	}
	if left, err := os.ReadDir(opts.DataDir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

// FuzzBackup changes what is under the compression, whose checksum would stop nearly every change.
func FuzzBackup(f *testing.F) {
	unpacking, err := gzip.NewReader(bytes.NewReader(smallBackup(f)))
	must(f, err)
	seed, err := io.ReadAll(unpacking)
	must(f, err)
	f.Add(seed)
	f.Add(seed[:len(seed)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		var packed bytes.Buffer
		packing, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression) // the level is valid
		packing.Header = unpacking.Header
		_, err := packing.Write(data)
		must(t, errors.Join(err, packing.Close()))
		_, err = Read(&packed)
		if cut := len(data) < len(seed)-1 && bytes.HasPrefix(seed, data); cut && err == nil {
			t.Fatal("a backup that is cut short was taken")
		} else if bytes.Equal(data, seed) {
			must(t, err)
		}
	})
}

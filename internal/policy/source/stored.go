package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nodemend/nodemend/internal/lib/wholefile"
)

const storedFormat = 1

// stored is the file that keeps the last good revision.
type stored struct {
	Format int `json:"format"`
	// Origin keeps one repository's or folder's policy from standing in for another's.
	Origin string `json:"origin"`
	snapshot
}

// readStored returns nil if nothing is stored for the origin.
func readStored(file, origin string) (*snapshot, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var s stored
	err = json.Unmarshal(data, &s)
	switch {
	case s.Format > storedFormat:
		return nil, fmt.Errorf("%s has format %d, and this nodemend knows %d", file, s.Format, storedFormat)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file, err)
	case s.Origin != origin:
		return nil, nil
	}
	return &s.snapshot, nil
}

// writeStored leaves the old file or the new one, wherever the machine stops.
func writeStored(file, origin string, files *snapshot) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return wholefile.Replace(file, func(draft *os.File) error {
		return json.NewEncoder(draft).Encode(stored{storedFormat, origin, *files})
	})
}

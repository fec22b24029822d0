package natsd

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/nodemend/nodemend/internal/lib/wholefile"
)

// damagedDir, in data_dir, keeps each block as it was before its repair.
const damagedDir = "damaged"

// StreamFiles is what one stream's blocks hold.
type StreamFiles struct {
	Stream string
	// Last is the highest sequence among the intact records.
	Last uint64
	// Damaged counts the damaged places. If Unfinished is set, the last one could be a write that a crash cut off.
	Damaged    int
	Unfinished bool

	dataDir  string
	toRepair []string
}

func (f StreamFiles) dir() string {
	return filepath.Join(f.dataDir, server.JetStreamStoreDir, storeAccount, "streams", f.Stream)
}

// ScanStream checks every record of a stream's files. The server must not be running.
func ScanStream(dataDir, stream string) (StreamFiles, error) {
	files := StreamFiles{dataDir: dataDir, Stream: stream}
	var buffer blockBuffers
	// The second folder is there in the middle of a purge.
	for _, folder := range []string{"msgs", "__new_msgs__"} {
		entries, err := os.ReadDir(filepath.Join(files.dir(), folder))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return files, err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return blockNumber(e.Name()) == 0 })
		slices.SortFunc(entries, func(a, b os.DirEntry) int { return blockNumber(a.Name()) - blockNumber(b.Name()) })
		for _, entry := range entries {
			path := filepath.Join(files.dir(), folder, entry.Name())
			block, err := readBlockFile(stream, path, &buffer)
			if err != nil {
				return files, err
			}
			files.Last = max(files.Last, block.last)
			files.Damaged += block.damaged
			files.Unfinished = block.unfinished
			if block.damaged > 0 {
				files.toRepair = append(files.toRepair, path)
			}
		}
	}
	return files, nil
}

// blockNumber is 0 for a file that is no block.
func blockNumber(name string) int {
	digits, isBlock := strings.CutSuffix(name, ".blk")
	if number, err := strconv.Atoi(digits); isBlock && err == nil {
		return number
	}
	return 0
}

type blockBuffers struct{ stored, inflated bytes.Buffer }

// readBlockFile returns a scan that is good until the buffer is used again.
func readBlockFile(stream, path string, buffer *blockBuffers) (blockScan, error) {
	file, err := os.Open(path)
	if err != nil {
		return blockScan{}, err
	}
	defer file.Close()
	buffer.stored.Reset()
	if _, err := buffer.stored.ReadFrom(file); err != nil {
		return blockScan{}, err
	}
	data, damaged := inflate(buffer.stored.Bytes(), &buffer.inflated)
	scan, err := scanBlock(stream, blockNumber(filepath.Base(path)), data)
	if damaged {
		scan.damaged, scan.unfinished = max(scan.damaged, 1), false
	}
	return scan, err
}

// Repair takes the damaged records out of the files. NATS would cut a block off at the first one, or skip
// the block, and say nothing either way. It also removes NATS's index, which NATS then rebuilds from the blocks.
func (f StreamFiles) Repair() error {
	if err := os.Remove(filepath.Join(f.dir(), "msgs", "index.db")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, path := range f.toRepair {
		var original blockBuffers
		block, err := readBlockFile(f.Stream, path, &original)
		if err != nil {
			return err
		}
		kept := filepath.Join(f.dataDir, damagedDir, fmt.Sprintf("%s-%d-%s", f.Stream, time.Now().Unix(), filepath.Base(path)))
		if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
			return err
		}
		if err := wholefile.WritePrivate(kept, original.stored.Bytes()); err != nil {
			return err
		}
		if err := wholefile.WritePrivate(path, slices.Concat(block.intact...)); err != nil {
			return err
		}
	}
	return nil
}

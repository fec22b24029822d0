package probe

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// mountState is what one look at one mount came to. Its faults and doubts follow the path in a sentence.
type mountState struct {
	step.Mount
	// found is nil if nothing is mounted there.
	found *mounted

	faults, doubts, notes []string
	shared, hung, slow    bool
	// responds is set once the mount has answered, if only with an error.
	responds bool
	// mayClear is set by a doubt that another look may settle.
	mayClear bool
	// connecting are the Lustre targets in that state. On a second look, first is what the first one saw.
	connecting []string
	first      *mountState
	// unsafe says why the mount must not be unmounted, and is empty if nothing speaks against it.
	unsafe string
}

func (s mountState) failed() bool   { return len(s.faults) > 0 }
func (s mountState) onlySlow() bool { return s.slow && len(s.faults) == 1 }

func (s *mountState) fault(format string, args ...any) {
	s.faults = append(s.faults, fmt.Sprintf(format, args...))
}

// sharedFault is one for which the filesystem is to blame, whatever other clients see.
func (s *mountState) sharedFault(format string, args ...any) {
	s.fault(format, args...)
	s.shared = true
}

func (s *mountState) doubt(permanent bool, format string, args ...any) {
	s.doubts = append(s.doubts, fmt.Sprintf(format, args...))
	s.mayClear = s.mayClear || !permanent
}

func (s *mountState) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *mountState) judgeTable(table mountTable, woken reading) {
	switch s.found = table.at(s.Path); {
	case s.found == nil && woken.has("busy"):
		s.doubt(false, "is being mounted for another probe")
	case s.found == nil && woken != nil:
		s.fault("is not mounted, and the automounter does not mount it")
		s.hung = woken.has("hung") || woken.has("stuck")
		s.unsafe = "the automounter has just tried"
	case s.found == nil:
		s.fault("is not mounted")
	case !s.HasType(s.found.fsType):
		s.fault("is of type %.40s, not %s", s.found.fsType, cmp.Or(s.Type, "a filesystem that holds files"))
	case !s.HasSource(s.found.source):
		s.fault("is mounted from %.100s, not %.100s", s.found.source, s.Source)
	case s.found.readOnly && !s.ReadOnly:
		s.fault("is mounted read-only")
	}
	for _, other := range table {
		if strings.HasPrefix(other.path, s.Path+"/") {
			s.unsafe = fmt.Sprintf("%.100s is mounted below it", other.path)
		}
	}
}

func (s *mountState) judgeTouch(t touch, r reading, lustre lustreClient) {
	right := !s.failed()
	connected := !t.lustre || s.judgeTargets(lustre)
	answered := s.judgeAnswer(r)
	// Space is that of another filesystem on a wrong mount, and shrinks with each target that is away.
	if right && connected && !r.has("elsewhere") && r.has("statfs") {
		s.judgeSpace(r.first("statfs"))
	}
	if right && t.lustre {
		s.judgeTargetSpace(parseLFSDF(r["blocks"]), parseLFSDF(r["inodes"]))
	}
	if !answered {
		return
	}
	hundredths, _ := strconv.Atoi(r.first("took"))
	took := time.Duration(hundredths) * 10 * time.Millisecond
	s.slow = s.MaxResponse > 0 && took > s.MaxResponse
	if s.slow {
		s.fault("took %s to answer, and may take %s", took, s.MaxResponse)
	}
	if t.verb == verbWrite {
		s.note("written to in %s", max(took, 10*time.Millisecond))
	} else {
		s.note("not written to")
	}
}

// The C library's words for errors, by who is to blame. Any other is no ground for a verdict.
var (
	capacityError   = regexp.MustCompile(`No space left on device|[Qq]uota exceeded`)
	permissionError = regexp.MustCompile(`Permission denied|Operation not permitted|Required key not available|Key has expired`)
	brokenError     = regexp.MustCompile(`Read-only file system|Input/output error|I/O error|Stale (NFS )?file handle|[Tt]ransport endpoint|Connection timed out|Host is down|No such device|connection abort`)
	absentError     = regexp.MustCompile(`No such file or directory|Not a directory`)
)

// judgeAnswer reports whether the script did all that it was asked to.
func (s *mountState) judgeAnswer(r reading) bool {
	doing, said, _ := strings.Cut(r.first("error"), " ")
	cause := text.Line(said[strings.LastIndex(said, ": ")+1:], 100)
	s.responds = r.has("took") || r.has("error")
	folder := s.Folder()
	switch {
	case r.has("stuck"):
		s.fault("hangs: an earlier probe has had no answer for over %s, so no other was started", text.Duration(s.Limit()))
		s.hung = true
	case r.has("hung"):
		s.fault("hangs: no answer within %s", text.Duration(s.Limit()))
		s.hung = true
	case r.has("busy"):
		s.doubt(false, "was not probed, since other probes kept it busy")
	case r.first("elsewhere") == "open":
		s.fault("is hidden by another mount, or has just been unmounted")
		s.unsafe = "another mount hides it"
	case r.has("elsewhere"):
		s.doubt(true, "cannot be tested, since %s is a link or another mount", folder)
	case capacityError.MatchString(said):
		s.sharedFault("takes no more data: %s", cause)
	case brokenError.MatchString(said):
		s.fault("fails on %s: %s", doing, cause)
	case permissionError.MatchString(said) && (doing == "statfs" || doing == "open"):
		s.doubt(true, "is closed to the probe: %s", cause)
	case permissionError.MatchString(said), doing == "folder" && absentError.MatchString(said):
		s.doubt(true, "cannot be tested in %s (%s): set write_in to a folder that the probe may write to, or skip: [write]", folder, cause)
	case r.has("error"):
		s.doubt(false, "gave an unfamiliar error on %s: %s", doing, text.Line(said, 160))
	case !r.has("took"):
		s.doubt(false, "gave no whole answer")
	default:
		return true
	}
	return false
}

// judgeSpace goes by what an ordinary user can have. A filesystem that counts no blocks or inodes says 0.
func (s *mountState) judgeSpace(statfs string) {
	var size, blocks, free, inodes, freeInodes uint64
	if _, err := fmt.Sscan(statfs, &size, &blocks, &free, &inodes, &freeInodes); err != nil {
		s.doubt(false, "gave an unfamiliar size: %.80q", statfs)
		return
	}
	// A read-only filesystem is often full by design.
	needsRoom := !s.ReadOnly
	if lacks(free*size, blocks*size, s.MinFree, needsRoom) {
		s.sharedFault("is full: %s of %s free", byteSize(free*size), byteSize(blocks*size))
	}
	if lacks(freeInodes, inodes, s.MinFreeInodes, needsRoom) {
		s.sharedFault("is out of inodes: %d of %d free", freeInodes, inodes)
	}
	if blocks > 0 {
		s.note("%s of %s free", byteSize(free*size), byteSize(blocks*size))
	}
}

func lacks(free, all uint64, least step.Headroom, needsRoom bool) bool {
	return all > 0 && ((needsRoom && free == 0) || free < least.Count || float64(free) < float64(all)*least.Percent/100)
}

func byteSize(bytes uint64) string {
	size, units := float64(bytes)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}

package probe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// The scripts follow the rules of those in loadscript.go.
const (
	// clockScript counts hundredths of a second, on a clock that nobody sets.
	clockScript = `clock() { read -r now rest </proc/uptime; now=${now%.*}${now#*.}; }; `

	// locksScript finds a folder for the locks that is on no shared filesystem, and that no other user owns.
	locksScript = `cd /; locks=/run/nodemend-mounts; mkdir -p -m 700 $locks 2>/dev/null && test -w $locks || ` +
		`{ locks=/tmp/nodemend-mounts-$(id -u); mkdir -p -m 700 $locks; }; ` +
		`test -L $locks && locks=; test -O "$locks" && test -d "$locks" || { echo "no folder of its own for locks in /run or /tmp" >&2; exit 1; }; `

	// touchScript is all that touches a mount, and so all that can hang. It works from inside the
	// folder, once that has proved to be on the expected mount: no link or late unmount can send its
	// file elsewhere. After a write that was stopped it stays to remove the file.
	touchScript = clockScript + `path=$1 device=$2 verb=$3 folder=$4 file=$5 lustre=$6; set -f; umask 022; ` +
		`failed() { echo "error $1" $said; exit; }; ` +
		`try() { what=$1; shift; said=$("$@" 2>&1) || failed $what; }; ` +
		`mount_id() { sed -n "s/^mnt_id:[[:space:]]*//p" /proc/self/fdinfo/0 <.; }; ` +
		`enter() { try $1 stat -c %i "$2/."; cd -P "$2" || exit; try $1 mount_id; ` +
		`test "$(pwd -P)" = "$2" && grep -q "^${said:-[0-9]*} [0-9]* $device [^ ]* $path " /proc/self/mountinfo || { echo "elsewhere $1"; exit; }; }; ` +
		`create() { echo "$file" | dd of="$file" bs=4096 conv=sync,excl,fsync status=none; }; ` +
		`clock; began=$now; try statfs stat -f -c "%S %b %a %c %d" "$path/."; echo "statfs $said"; ` +
		`test $verb = wake || enter open "$path"; ` +
		`case $verb in wake|look) ;; *) enter folder "$folder";; esac; ` +
		`case $verb in ` +
		`write|put) trap : TERM PIPE; said=$(create 2>&1) || { rm -f "$file" 2>/dev/null; failed write; }; ` +
		`test $verb = put || try remove rm -f "$file"; trap - TERM PIPE;; ` +
		`get) said=$(dd if="$file" bs=${#file} count=1 iflag=nofollow,nonblock status=none 2>&1) || ` +
		`case $said in *"No such file"*) echo absent;; *) failed read;; esac; test "$said" = "$file" || echo differs;; ` +
		`drop) try remove rm -f "$file";; ` +
		`esac; clock; echo "took $((now - began))"; cd /; ` +
		`if test $lustre = yes && command -v lfs >/dev/null; then ` +
		`lfs df --lazy "$path" 2>&1 | sed "s/^/blocks /"; lfs df -i --lazy "$path" 2>&1 | sed "s/^/inodes /"; fi`

	// relayScript stands between touchScript and the connection. It can always be stopped, so a process
	// in state D holds only a pipe that nobody reads.
	relayScript = `n=$1 touch=$2; shift 2; sh -c "$touch" nodemend-touch "$@" 2>&1 | while IFS= read -r line; do printf "%s %s\n" $n "$line"; done`

	// mountsScript takes LUSTRE, and for each mount LOCK SECONDS and the arguments of touchScript. It
	// prints each mount's lines after the mount's number, then Lustre's, and "end".
	//
	// Whatever touches a mount inherits its lock, which holds the time at which it began. So a second
	// probe waits for one that is at work, and starts nothing beside one that is overdue.
	mountsScript = clockScript + `for tool in flock timeout stat dd sed grep; do ` +
		`command -v $tool >/dev/null || { echo "missing $tool"; echo end; exit 0; }; done; ` + locksScript +
		`overdue() { read -r since <"$lock" && clock && test $((now - since)) -ge $((limit * 100)); }; ` +
		`one() { n=$1 lock=$locks/$2 limit=$3 waited=0; shift 3; exec 9>>"$lock"; ` +
		`flock -n 9 || while flock -w 1 9; held=$?; overdue && { echo "$n stuck"; return; }; test $held -ne 0; do ` +
		`waited=$((waited + 1)); test $waited -le $limit || { echo "$n busy"; return; }; done; ` +
		`clock; echo $now >"$lock"; ` +
		`timeout $limit sh -c '` + relayScript + `' nodemend-relay $n '` + touchScript + `' "$@" 2>/dev/null; ` +
		`case $? in 124|143) echo "$n hung";; *) : >"$lock";; esac; }; ` +
		`lustre=$1 n=0; shift; while test $# -ge 8; do one $n "$1" "$2" "$3" "$4" "$5" "$6" "$7" "$8" & n=$((n + 1)); shift 8; done; wait; ` +
		`if test $lustre = yes; then for root in /proc/fs/lustre /sys/fs/lustre /sys/kernel/debug/lustre; do ` +
		`grep -sH "" $root/health_check $root/[om][sd]c/*/*_server_uuid; ` +
		`grep -sH -e EVICTED -e current_connection: $root/[om][sd]c/*/state $root/[om][sd]c/*/import; ` +
		`done | sed "s/^/lustre /"; fi; echo end`
)

// What touchScript does, beyond asking for the free space.
const (
	verbWake  = "wake" // nothing, which is enough for an automounter
	verbLook  = "look"
	verbWrite = "write"
	verbPut   = "put"
	verbGet   = "get"
	verbDrop  = "drop"
)

// touch is one run of touchScript.
type touch struct {
	mount              step.Mount
	device, verb, file string
	lustre             bool
}

// lockName holds the device, so that a probe stuck on a mount that is gone says nothing of the next one.
func lockName(path, device string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(device+path)))
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// reading is what the script said of one mount: the rest of each line, by its first word.
type reading map[string][]string

func (r reading) has(word string) bool { return len(r[word]) > 0 }

func (r reading) first(word string) string {
	if !r.has(word) {
		return ""
	}
	return r[word][0]
}

// touchMounts gives a reading for each touch, and the lines of Lustre's own files.
func (v *visit) touchMounts(ctx context.Context, touches []touch) ([]reading, []string, *step.Result) {
	var args, names []string
	var lustre bool
	var longest time.Duration
	for _, t := range touches {
		m := t.mount
		args = append(args, lockName(m.Path, t.device), wholeSeconds(m.Limit()),
			m.Path, cmp.Or(t.device, "none"), t.verb, m.Folder(), cmp.Or(t.file, "none"), yesOrNo(t.lustre))
		names = append(names, t.verb+" "+m.Path)
		lustre = lustre || t.lustre
		longest = max(longest, m.Limit())
	}
	// A probe may wait out another's deadline before it starts its own.
	c := Command{Argv: append([]string{"sh", "-c", mountsScript, "nodemend-mounts", yesOrNo(lustre)}, args...), Root: true, Limit: 2*longest + 10*time.Second}
	out, err := v.host.Run(ctx, c)
	if errors.Is(err, ErrRefused) || errors.Is(err, MissingError{Program: "sudo"}) {
		c.Root = false
		out, err = v.host.Run(ctx, c)
	}
	shown := Command{Argv: []string{"probe", strings.Join(names, ", ")}, Root: c.Root}
	v.evidence = append(v.evidence, Record(shown, out, err))
	if program, missing := strings.CutPrefix(out.Stdout, "missing "); err == nil && missing {
		err = MissingError{Program: strings.TrimSuffix(program, "\nend\n")}
	}
	if err != nil {
		return nil, nil, new(v.couldNotLook(shown.String(), err))
	}
	readings, lustreLines, whole := parseReadings(out.Stdout, len(touches))
	if !whole || out.Exit != 0 {
		return nil, nil, new(unfamiliar(shown, out))
	}
	return readings, lustreLines, nil
}

func parseReadings(output string, count int) (readings []reading, lustre []string, whole bool) {
	for range count {
		readings = append(readings, reading{})
	}
	body, whole := strings.CutSuffix("\n"+output, "\nend\n")
	for line := range strings.SplitSeq(body, "\n") {
		owner, rest, _ := strings.Cut(line, " ")
		if i, err := strconv.Atoi(owner); err == nil && i >= 0 && i < count {
			word, rest, _ := strings.Cut(rest, " ")
			readings[i][word] = append(readings[i][word], rest)
		} else if owner == "lustre" {
			lustre = append(lustre, rest)
		}
	}
	return readings, lustre, whole
}

// couldNotLook differs from couldNot in its advice, since no playbook names the mounts check.
func (v *visit) couldNotLook(what string, err error) step.Result {
	if errors.As(err, new(MissingError)) {
		return step.Impossible("%v, and the mounts cannot be checked without it", err)
	}
	return v.couldNot(what, err)
}

package node

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/text"
)

// The two scripts below are all the shell that runs on a node. They are constants, and whatever
// varies reaches them as arguments. Each is sent as one line with no "!", so that a login shell
// like tcsh passes it on unchanged.

// runScript runs a program, and frames its output with a random mark and how it ended. The frame
// sets the output apart from a login script's, proves it whole, and keeps the program's exit status
// apart from ssh's: healthagent and nvidia-smi use 255 too.
const runScript = `mark=$1 limit=$2 user=$3; shift 3; ` +
	`PATH=$PATH:/usr/sbin:/sbin LC_ALL=C; export PATH LC_ALL; ` +
	`finish() { printf "\n%s %s\n" "$mark" "$1"; exit 0; }; ` +
	`need() { case $1 in /*) test -e "$1";; *) command -v "$1" >/dev/null;; esac || finish "missing $1"; }; ` +
	`echo "$mark"; need timeout; need "$1"; ` +
	`if test "$user" = root && test "$(id -u)" -ne 0; then need sudo; set -- sudo -n "$@"; fi; ` +
	`timeout -k 2 "$limit" "$@" </dev/null; finish "exit $?"`

// readScript prints each file that matches a pattern, followed by the mark, cat's status and its path.
const readScript = `mark=$1; shift; IFS=; ` +
	`for pattern do for file in $pattern; do ` +
	`if test -f "$file"; then cat "$file"; printf "%s %s %s%s" "$mark" "$?" "$file" "$mark"; fi; ` +
	`done; done`

// The statuses of timeout when the program ended on SIGTERM, and when it took SIGKILL.
const (
	exitTimedOut = 124
	exitKilled   = 137
)

// sudoRefusal leaves out sudo's warnings, after which the program does run.
var sudoRefusal = regexp.MustCompile(`(?m)^sudo(-rs)?: .*(is required|must have a tty|no tty present|no new privileges|afraid I can't)|is not allowed to (execute|run sudo)|is not in the sudoers file`)

// remoteCommand gives the one argument that ssh hands to the node's login shell.
func remoteCommand(mark string, c probe.Command) string {
	user := "self"
	if c.Root {
		user = "root"
	}
	// To timeout, 0 would mean no limit.
	seconds := strconv.Itoa(max(1, int(c.Limit/time.Second)))
	words := append([]string{"sh", "-c", runScript, "nodemend-run", mark, seconds, user}, c.Argv...)
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

// unframe finds runScript's frame, and gives the program's output and the words on how it ended.
func unframe(mark, stdout string) (body, ending string, whole bool) {
	_, rest, _ := strings.Cut(stdout, mark+"\n")
	body, rest, _ = strings.Cut(rest, "\n"+mark+" ")
	ending, _, whole = strings.Cut(rest, "\n")
	return body, ending, whole
}

// interpret turns a whole frame into what a Host returns.
func interpret(c probe.Command, out probe.Output, ending string) (probe.Output, error) {
	if program, missing := strings.CutPrefix(ending, "missing "); missing {
		return out, probe.MissingError{Program: text.Line(program, 100)}
	}
	exit, err := strconv.Atoi(strings.TrimPrefix(ending, "exit "))
	out.Exit = exit
	switch {
	case err != nil:
		return out, errGarbled
	case exit == exitTimedOut || exit == exitKilled:
		return out, fmt.Errorf("%w, and was stopped after %s", probe.ErrHung, text.Duration(c.Limit))
	case c.Root && exit == 1 && sudoRefusal.MatchString(out.Stderr):
		return out, probe.ErrRefused
	}
	return out, nil
}

// splitFiles takes readScript's output apart.
func splitFiles(mark, stdout string) (map[string]string, error) {
	parts := strings.Split(stdout, mark)
	files := map[string]string{}
	for ; len(parts) > 2; parts = parts[2:] {
		if path, read := strings.CutPrefix(parts[1], " 0 "); read {
			files[path] = parts[0]
		}
	}
	if len(parts) != 1 || parts[0] != "" {
		return nil, errGarbled
	}
	return files, nil
}

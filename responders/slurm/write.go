package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Drain drains the nodes, overwriting any reason that they have. It is safe to repeat. If it fails,
// some of them may be drained.
func (r *Responder) Drain(ctx context.Context, names []string, reason string) (string, error) {
	if err := checkText("reason", reason); err != nil {
		return "", err
	}
	return r.update(ctx, names, "State=DRAIN", "Reason="+reason)
}

// Resume returns the nodes to service. It fails if one of them is in service, and resumes the others.
func (r *Responder) Resume(ctx context.Context, names []string) (string, error) {
	return r.update(ctx, names, "State=RESUME")
}

// Reboot asks for a reboot that leaves the node drained under reason. It is not safe to repeat:
// a node that is back would reboot again.
func (r *Responder) Reboot(ctx context.Context, name, reason string) (string, error) {
	if err := cmp.Or(checkNames(name), checkText("reason", reason)); err != nil {
		return "", err
	}
	// scontrol would take this name for its option, and reboot with no list of nodes.
	if strings.EqualFold(name, "ASAP") {
		return "", fmt.Errorf("scontrol cannot reboot a node named %s", name)
	}
	return r.write(ctx, "reboot", "reason="+reason, name)
}

// PowerDown has power saving shut the node down once it has no jobs, even if it is exempt.
func (r *Responder) PowerDown(ctx context.Context, name string) (string, error) {
	return inTurn(ctx, r.turns.writes, func() (string, error) { return r.update(ctx, []string{name}, "State=POWER_DOWN") })
}

// PowerUp has power saving start a node that is powered down, though no job needs it.
func (r *Responder) PowerUp(ctx context.Context, name string) (string, error) {
	return inTurn(ctx, r.turns.writes, func() (string, error) { return r.update(ctx, []string{name}, "State=POWER_UP") })
}

// Reserve puts the node into a maintenance reservation with no end, which Slurm takes to mean a
// year. It is safe to repeat.
func (r *Responder) Reserve(ctx context.Context, name string) (string, error) {
	if err := checkNames(name); err != nil {
		return "", err
	}
	return r.writeReservation(ctx, reserveArguments(name)...)
}

// reserveArguments names root whoever asks. Where associations are enforced the user needs one, and
// SlurmUser has none.
func reserveArguments(name string) []string {
	return []string{
		"create", "reservation", "ReservationName=" + cluster.ReservationPrefix + name,
		"StartTime=now", "Duration=UNLIMITED", "Flags=MAINT,IGNORE_JOBS", "Users=root", "Nodes=" + name,
	}
}

// Unreserve removes the reservation that Reserve made. It is safe to repeat.
func (r *Responder) Unreserve(ctx context.Context, name string) (string, error) {
	if err := checkNames(name); err != nil {
		return "", err
	}
	return r.deleteReservation(ctx, cluster.ReservationPrefix+name)
}

// writeReservation runs a "create reservation", and succeeds if one of that name is there already.
func (r *Responder) writeReservation(ctx context.Context, args ...string) (string, error) {
	command, err := r.write(ctx, args...)
	if refusedWith(err, "Duplicate reservation name") {
		return command, nil
	}
	return command, err
}

// deleteReservation succeeds if there is none of that name.
func (r *Responder) deleteReservation(ctx context.Context, name string) (string, error) {
	command, err := r.write(ctx, "delete", "ReservationName="+name)
	if refusedWith(err, "Requested reservation is invalid") {
		return command, nil
	}
	return command, err
}

// update goes on after a refusal, as Slurm does within one list, and returns the first.
func (r *Responder) update(ctx context.Context, names []string, changes ...string) (string, error) {
	if err := checkNames(names...); err != nil {
		return "", err
	}
	var commands []string
	var failure error
	for _, hostlist := range hostlists(names) {
		command, err := r.writeNow(ctx, append([]string{"update", "NodeName=" + hostlist}, changes...)...)
		commands = append(commands, command)
		if err != nil && !refused(err) {
			failure = err
			break
		}
		failure = cmp.Or(failure, err)
	}
	return strings.Join(commands, "; "), failure
}

// write is writeNow, in its turn.
func (r *Responder) write(ctx context.Context, args ...string) (string, error) {
	return inTurn(ctx, r.turns.writes, func() (string, error) { return r.writeNow(ctx, args...) })
}

// writeNow runs scontrol, and returns the command as a person would type it.
func (r *Responder) writeNow(ctx context.Context, args ...string) (string, error) {
	typed := []string{"scontrol"}
	for _, arg := range args {
		typed = append(typed, quoted(arg))
	}
	_, err := r.run(ctx, append([]string{"scontrol"}, args...)...)
	return strings.Join(typed, " "), err
}

func quoted(arg string) string {
	if key, value, ok := strings.Cut(arg, "="); ok && strings.ContainsAny(value, " '\"[]|&;<>()$`\\*?#~!{}") {
		return key + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return arg
}

// checkText refuses what Slurm would garble, or print as a row of its own.
func checkText(what, text string) error {
	garbles := func(r rune) bool { return unicode.IsControl(r) || r == '"' || r == '\'' }
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("the %s is empty", what)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, garbles):
		return fmt.Errorf("the %s %.80q has a quote or a control character", what, text)
	}
	return nil
}

// ownUser falls back on the number, which Slurm takes too, for a user that only a directory service knows.
func ownUser() string {
	uid := strconv.Itoa(os.Getuid())
	if u, err := user.LookupId(uid); err == nil {
		return u.Username
	}
	return uid
}

package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/semaphore"
)

const (
	noteSeparator = "; "
	// maxComment bounds what a storm adds to a job of many nodes, which slurmctld sends with each list of jobs.
	maxComment = 2000
)

// Annotate adds the note to the job's AdminComment, after what is there. It is safe to repeat, and
// returns no command if the note is there already or the job has finished.
func (r *Responder) Annotate(ctx context.Context, jobID, note string) (string, error) {
	return annotate(ctx, r.commentLock, r.readComment, jobID, note)
}

// Annotate is like [Responder.Annotate]. For the task whose number is its array's, the error is [errors.ErrUnsupported].
func (r *REST) Annotate(ctx context.Context, jobID, note string) (string, error) {
	return annotate(ctx, r.commentLock, r.readComment, jobID, note)
}

// adminComment is a job's AdminComment, as a backend has read it.
type adminComment struct {
	text string
	// replace overwrites it, and returns the command or request for the timeline.
	replace func(text string) (string, error)
}

// commentReader returns nil for a job that has finished.
type commentReader func(ctx context.Context, jobID string) (*adminComment, error)

// annotate reads the comment and writes it back, because Slurm cannot append: it stores the += of
// AdminComment+= as text. The lock keeps two notes for one job from overwriting each other.
func annotate(ctx context.Context, lock *semaphore.Weighted, read commentReader, jobID, note string) (string, error) {
	if err := cmp.Or(checkJobID(jobID), checkText("note", note)); err != nil {
		return "", err
	}
	if err := lock.Acquire(ctx, 1); err != nil {
		return "", fmt.Errorf("job %s waited for other jobs' notes: %w", jobID, err)
	}
	defer lock.Release(1)
	comment, err := read(ctx, jobID)
	if jobHasFinished(err) {
		return "", nil
	}
	if err != nil || comment == nil {
		return "", err
	}
	noted, isNew := withNote(comment.text, note)
	if isNew && len(noted) > maxComment {
		noted, isNew = withNote(comment.text, "for more, run nodemend explain --job "+jobID)
	}
	if !isNew {
		return "", nil
	}
	command, err := comment.replace(noted)
	if jobHasFinished(err) {
		return "", nil
	}
	return command, err
}

func withNote(comment, note string) (noted string, isNew bool) {
	switch {
	case comment == "":
		return note, true
	case strings.Contains(noteSeparator+comment+noteSeparator, noteSeparator+note+noteSeparator):
		return comment, false
	}
	return comment + noteSeparator + note, true
}

var jobFinishedMessages = []string{"Invalid job id specified", "already finished", "already completing or completed"}

func jobHasFinished(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return containsAny(r.message, jobFinishedMessages)
	}
	r, ok := errors.AsType[*restRefusal](err)
	return ok && containsAny(r.message, jobFinishedMessages)
}

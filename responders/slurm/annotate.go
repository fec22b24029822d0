package slurm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	// commentFormat gives the id as Jobs does, and the comment whole.
	commentFormat = "JobArrayID:|,admin_comment:0"
	noteSeparator = "; "
)

// Annotate adds the note to the job's AdminComment, after what is there. It is safe to repeat, and
// returns no command if the note is there already or the job has finished.
func (r *Responder) Annotate(ctx context.Context, jobID, note string) (string, error) {
	if err := cmp.Or(checkJobID(jobID), checkText("note", note)); err != nil {
		return "", err
	}
	if err := r.annotating.take(ctx); err != nil {
		return "", fmt.Errorf("job %s waited for other jobs' notes: %w", jobID, err)
	}
	defer r.annotating.release()
	// Slurm has no way to append: it stores the += of AdminComment+= as text.
	out, err := r.run(ctx, "squeue", "--all", "-h", "-t", "all", "-j", jobID, "-O", commentFormat)
	rows := withoutOtherComponents(string(out), jobID)
	if jobIsOver(err) || (err == nil && rows == "") {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	comment, err := parseComment(rows, jobID)
	if err != nil {
		return "", fmt.Errorf("the AdminComment of job %s is left as it is: %w", jobID, err)
	}
	comment, isNew := withNote(comment, note)
	if !isNew {
		return "", nil
	}
	command, err := r.write(ctx, "update", "JobId="+jobID, "AdminComment="+comment)
	if jobIsOver(err) {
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

var jobIsOverWords = []string{"Invalid job id specified", "already finished", "already completing or completed"}

func jobIsOver(err error) bool {
	return slices.ContainsFunc(jobIsOverWords, func(words string) bool { return refusedWith(err, words) })
}

// withoutOtherComponents keeps the lines of one component of a heterogeneous job, since squeue
// lists them all. A line that starts with no id continues the comment above it.
func withoutOtherComponents(out, jobID string) string {
	leader, _, isComponent := strings.Cut(jobID, "+")
	if !isComponent {
		return out
	}
	var kept strings.Builder
	own := true
	for line := range strings.Lines(out) {
		if id, _, _ := strings.Cut(line, "|"); strings.HasPrefix(id, leader+"+") && oneJob.MatchString(id) {
			own = id == jobID
		}
		if own {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// parseComment wants one row under this very id. The bare id of an array or of a heterogeneous job
// gives rows with other ids, and an update by it would reach them all.
func parseComment(out, jobID string) (string, error) {
	row, whole := strings.CutSuffix(out, "\n")
	id, comment, isRow := strings.Cut(row, "|")
	switch {
	case !whole || !isRow:
		return "", errCutShort
	case id != jobID:
		return "", fmt.Errorf("squeue answers for %.40q, so the id is not that of one job", id)
	case strings.Contains(comment, "\n"):
		return "", fmt.Errorf("%.80q has several lines, which cannot be told from other jobs' rows", comment)
	}
	return unlessNull(comment), nil
}

package slurm

import (
	"strings"
	"testing"
)

func TestAnnotate(t *testing.T) {
	const note, update = "bad node a1", "scontrol update JobId=7 AdminComment="
	const pointer = "; for more, run nodemend explain --job 7"
	full := strings.Repeat("x", maxComment)
	for name, c := range map[string]struct {
		read, write reply
		wrote       string
		fails       bool
	}{
		"no comment":        {read: reply{stdout: "7|(null)\n"}, wrote: update + note},
		"the site's":        {read: reply{stdout: "7|a|\"b\" \n"}, wrote: update + "a|\"b\" ; " + note},
		"there already":     {read: reply{stdout: "7|site; bad node a1; more\n"}},
		"a longer note":     {read: reply{stdout: "7|bad node a10\n"}, wrote: update + "bad node a10; " + note},
		"full":              {read: reply{stdout: "7|" + full + "\n"}, wrote: update + full + pointer},
		"full, and says so": {read: reply{stdout: "7|" + full + pointer + "\n"}},
		"forgotten":         {read: reply{stderr: "slurm_load_jobs error: Invalid job id specified", exit: 1}},
		"not listed":        {},
		"finished since":    {read: reply{stdout: "7|\n"}, write: reply{stderr: "Job has already finished for job 7", exit: 1}, wrote: update + note},
		"not allowed":       {read: reply{stdout: "7|\n"}, write: reply{stderr: "Access/permission denied", exit: 1}, wrote: update + note, fails: true},
		"several lines":     {read: reply{stdout: "7|one\ntwo\n"}, fails: true},
		"cut short":         {read: reply{stdout: "7|on"}, fails: true},
		"a whole array":     {read: reply{stdout: "7_[1-9]|(null)\n"}, fails: true},
		"slurmctld is away": {read: reply{stderr: "Socket timed out", exit: 1}, fails: true},
	} {
		fake := newFakeSlurm(t, c.read, c.write)
		_, err := New(Settings{}).Annotate(t.Context(), "7", note)
		if (err != nil) != c.fails || strings.Join(fake.calls()[1:], "\n") != c.wrote {
			t.Errorf("%s: got %v after %q", name, err, fake.calls())
		}
	}
}

func TestAnnotateRefusesBadInput(t *testing.T) {
	fake := newFakeSlurm(t)
	for jobID, note := range map[string]string{"": "x", "7,8": "x", "7_[1-2]": "x", "1": "", "2": "a\nb", "3": "it's"} {
		if _, err := New(Settings{}).Annotate(t.Context(), jobID, note); err == nil || len(fake.calls()) > 0 {
			t.Errorf("%q, %q: got %v after %q", jobID, note, err, fake.calls())
		}
	}
}

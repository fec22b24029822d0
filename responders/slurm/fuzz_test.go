package slurm

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/cluster"
)

func FuzzAListReadsTheSameInPieces(f *testing.F) {
	two := record("a1", "IDLE+DRAIN", " Reason=x [root@1] Comment=y\nz") + record("a2", "IDLE", "") + "Node a3 not found\n"
	for _, size := range []uint8{0, 1, 6, 200} {
		f.Add(two, size)
		f.Add(two[:len(two)-1], size)
		f.Add(two+two, size)
		f.Add(" \n\n", size)
	}
	f.Fuzz(func(t *testing.T, out string, size uint8) {
		parser, reused := newNodeParser(0), make([]byte, int(size)+1)
		for piece := range slices.Chunk([]byte(out), len(reused)) {
			parser.take(reused[:copy(reused, piece)])
		}
		got, gotErr := parser.finish()
		if want, wantErr := parseNodes([]byte(out)); !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
			t.Errorf("got %+v, %v; want %+v, %v", got, gotErr, want, wantErr)
		}
	})
}

func FuzzParsersSurviveAnything(f *testing.F) {
	f.Add(record("a1", "IDLE+DRAIN", " Reason=x [root@1]        y Comment=z"))
	f.Add(reservationRecord("r", "a[1-3]", "MAINT", "ACTIVE"))
	f.Add(config(1700000000))
	f.Add("a1|idle+drain|root|x\n")
	f.Add("7|ann|RUNNING|NONE|a[1-2]\n")
	f.Add("JobId=7 Nodes=a[1-2] CPU_IDs=0-3 Mem=1 GRES=gpu:h100:2(IDX:0,2-3) Gres=gpu:h100:8(S:0-1)")
	f.Add(`{"nodes": [{"name": "a1", "state": ["IDLE"]}], "errors": [{"error_number": 1007}]}`)
	f.Fuzz(func(t *testing.T, out string) {
		if list, err := parseNodes([]byte(out)); err == nil && len(list.nodes)+len(list.notFound) == 0 {
			t.Error("an empty cluster was accepted")
		}
		if node, sure := parseSinfo(out, "a1"); sure && node.Name != "a1" {
			t.Errorf("asked for a1, got %q", node.Name)
		}
		_, _ = parseRESTNodes([]byte(out))
		_, _ = parseRESTController([]byte(out))
		_ = taskRefusal([]byte(out))
		_ = checkAnswer("GET", 500, []byte(out))
		if countTasks(out) < 0 {
			t.Error("an array has fewer than no tasks")
		}
		_, _ = parseMaintenance([]byte(out))
		groups, _ := parseTopology([]byte(out), "")
		racksOf(groups, 2)
		_, _ = parsePartitionSuspends([]byte(out))
		_, _ = parseComment(out, "7")
		_, _ = parseController([]byte(out))
		_, _ = parseJobs([]byte(out), setOf([]string{"a1"}))
		_, _ = parseEnded(out, "|")
		_, _ = parseQueue([]byte(out))
		_ = parseShare(out, []byte(out), "a1")
		_ = parsePowerSaving([]byte(out))
	})
}

func FuzzAReasonChangesNoState(f *testing.F) {
	f.Add("fan State=IDLE [bob@1] Comment=x")
	f.Add("one\na1|idle|Unknown|none")
	f.Add("one\n" + record("a2", "DOWN", ""))
	f.Fuzz(func(t *testing.T, reason string) {
		first, rest, _ := strings.Cut(reason, "\n")
		tail := " Reason=" + first + " [ann@1700000100]" + strings.ReplaceAll("\n"+rest, "\n", reasonIndent)
		list, err := parseNodes([]byte(record("a1", "IDLE+DRAIN", tail) + record("a2", "IDLE", "")))
		if err != nil || len(list.nodes) != 2 || flagsOf(list.nodes[0]) != "drain" || !list.nodes[1].Available() {
			t.Errorf("scontrol: got %+v, %v", list.nodes, err)
		}
		if node, sure := parseSinfo("a1|idle+drain|ann|"+reason+"\n", "a1"); sure && (flagsOf(node) != "drain" || node.Reason != first) {
			t.Errorf("sinfo: got %+v", node)
		}
	})
}

func FuzzNoCommentFakesAJob(f *testing.F) {
	f.Add("fine", "a[1-2]", "gres/gpu:h100=8")
	f.Add("x\n9|FAILED|root|", "(null)", "gres:gpu:-1")
	f.Fuzz(func(t *testing.T, comment, nodes, resources string) {
		const separator = "|Q7Z4X2K9|"
		columns := []string{"7", "FAILED", "ann", "", "gpu", nodes, "1", "1", "0", "0", "0", resources, "", "", "", "", "1", comment}
		if strings.Contains(comment+nodes+resources, separator[1:9]) {
			t.Skip("the owner of a job cannot know the separator")
		}
		jobs, err := parseEnded(strings.Join(columns, separator)+separator+"\n", separator)
		if err != nil || len(jobs) > 1 || (len(jobs) == 1 && (jobs[0].ID != "7" || jobs[0].User != "ann")) {
			t.Errorf("got %+v, %v", jobs, err)
		}
	})
}

func FuzzJobsOfSlurmrestd(f *testing.F) {
	f.Add([]byte(`{"jobs": [{"job_id": 8, "het_job_id": {"set": true, "number": 7}, "het_job_offset": {"set": true, "number": 1},
		"job_state": ["RUNNING"], "nodes": "a[1-2]", "tres_per_node": "gres/gpu:8"},
		{"job_id": 7, "het_job_id": {"set": true, "number": 7}, "job_state": ["FAILED", "COMPLETING"], "nodes": "a3"}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		listed, _ := decodeList[restEndedJob](body, "jobs") // none, if it is refused
		var parts []cluster.Attempt
		for _, j := range listed {
			parts = append(parts, attemptOf(j.ended(), "1", j.Hostlist, ""))
		}
		for _, job := range joinParts(parts, nil) {
			if err := checkJobID(job.ID); err != nil {
				t.Errorf("a job that cannot be named to Slurm is taken: %v", err)
			}
		}
	})
}

package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

// endedStates are those of a job that has ended, though it may still be leaving its nodes.
var endedStates = append(cluster.FinalStates(), cluster.JobCompleting)

// endedColumns are in the order in which endedJobOf reads them.
var endedColumns = []string{
	"JobArrayID", "State", "UserName", "Account", "Partition", "NodeList", "BatchFlag", "Requeue", "RestartCnt", "StartTime", "EndTime",
	"tres-alloc", "tres-per-job", "tres-per-node", "tres-per-socket", "tres-per-task", "NumTasks", "Comment",
}

var (
	_ cluster.EndedReader = (*Responder)(nil)
	_ cluster.EndedReader = (*REST)(nil)
)

// Ended lists the jobs that have ended, and that slurmctld still keeps.
func (r *Responder) Ended(ctx context.Context) ([]cluster.EndedJob, error) {
	format, separator := rowFormat(endedColumns)
	out, err := r.squeue(ctx, "-t", strings.Join(endedStates, ","), "-O", format)
	if err != nil {
		return nil, err
	}
	jobs, err := parseEnded(string(out), separator)
	if err != nil {
		return nil, fmt.Errorf("squeue: %w", err)
	}
	return jobs, nil
}

func parseEnded(out, separator string) ([]cluster.EndedJob, error) {
	rows, err := splitRows(out, separator, len(endedColumns))
	var jobs []cluster.EndedJob
	for _, row := range rows {
		jobs = appendEnded(jobs, endedJobOf(row))
	}
	return jobs, err
}

// rowFormat asks squeue for the columns, each ended by a random separator. A job's comment can hold any
// text, and could fake a row if its owner knew what ends a column.
func rowFormat(columns []string) (format, separator string) {
	separator = "|" + rand.Text()[:8] + "|"
	return strings.Join(columns, ":"+separator+",") + ":" + separator, separator
}

// splitRows reads rows in which the separator ends each column.
func splitRows(out, separator string, width int) (rows [][]string, err error) {
	for out != "" {
		columns := strings.SplitN(out, separator, width+1)
		if len(columns) <= width {
			return nil, errTruncated
		}
		rest, whole := strings.CutPrefix(columns[width], "\n")
		if !whole {
			return nil, fmt.Errorf("%.80q is not a job", out)
		}
		rows = append(rows, columns[:width])
		out = rest
	}
	return rows, nil
}

func endedJobOf(columns []string) cluster.EndedJob {
	for i, column := range columns {
		columns[i] = strings.Clone(unlessNull(column))
	}
	job := cluster.EndedJob{
		ID: columns[0], State: columns[1], User: columns[2], Account: columns[3], Partition: columns[4],
		Batch: columns[6] != "0", Requeue: columns[7] != "0", Start: parseTime(columns[9]), End: parseTime(columns[10]), Comment: columns[17],
	}
	job.Nodes, _ = cluster.ExpandReadable(columns[5])
	job.Restarts, _ = strconv.Atoi(columns[8])
	tasks, _ := strconv.Atoi(columns[16])
	job.GPUs = jobTRES{columns[11], columns[12], columns[13], columns[14], columns[15]}.gpus(len(job.Nodes), tasks)
	return job
}

// Ended lists the jobs that have ended, and that slurmctld still keeps.
func (r *REST) Ended(ctx context.Context) ([]cluster.EndedJob, error) {
	listed, err := getJobs[restEndedJob](ctx, r, "jobs/?flags=ALL")
	var jobs []cluster.EndedJob
	for _, j := range listed {
		jobs = appendEnded(jobs, j.ended())
	}
	return jobs, err
}

type restEndedJob struct {
	restJob
	jobTRES
	Account       string     `json:"account"`
	OwnersComment string     `json:"comment"`
	Batch         bool       `json:"batch_flag"`
	Requeue       bool       `json:"requeue"`
	Restarts      int        `json:"restart_cnt"`
	Start         restNumber `json:"start_time"`
	Tasks         restNumber `json:"tasks"`
}

func (j restEndedJob) ended() cluster.EndedJob {
	job := cluster.EndedJob{
		ID: j.id(), User: j.owner(), Account: j.Account, Partition: j.Partition, Comment: j.OwnersComment,
		Batch: j.Batch, Requeue: j.Requeue, Restarts: j.Restarts, Start: j.Start.time(), End: j.End.time(),
	}
	if len(j.State) > 0 {
		job.State = cmp.Or(j.holdingState(), j.State[0])
	}
	job.Nodes, _ = cluster.ExpandReadable(j.Hostlist)
	job.GPUs = j.gpus(len(job.Nodes), int(j.Tasks.Number))
	return job
}

// appendEnded adds the job if it has run and ended, and is no test of nodemend's.
func appendEnded(jobs []cluster.EndedJob, job cluster.EndedJob) []cluster.EndedJob {
	if !slices.Contains(endedStates, job.State) || isTestJob(job) || (len(job.Nodes) == 0 && job.State != cluster.JobCompleting) {
		return jobs
	}
	return append(jobs, job)
}

// jobTRES is a job's resources, as lists such as cpu=8,gres/gpu=2 or gres:gpu:a100:2.
type jobTRES struct {
	// Allocated names GPUs only where AccountingStorageTRES does.
	Allocated string `json:"tres_alloc_str"`
	PerJob    string `json:"tres_per_job"`
	PerNode   string `json:"tres_per_node"`
	PerSocket string `json:"tres_per_socket"`
	PerTask   string `json:"tres_per_task"`
}

// gpus takes each node to have one socket.
func (t jobTRES) gpus(nodes, tasks int) int {
	return cmp.Or(gpusInTRES(t.Allocated), gpusInTRES(t.PerJob), gpusInTRES(t.PerNode)*nodes,
		gpusInTRES(t.PerTask)*max(1, tasks), gpusInTRES(t.PerSocket)*nodes)
}

// gpusInTRES sums the GPUs of each model. An item with no model is already that sum.
func gpusInTRES(list string) int {
	ofModels := 0
	for item := range strings.SplitSeq(list, ",") {
		words := strings.FieldsFunc(item, func(r rune) bool { return r == ':' || r == '/' || r == '=' })
		if len(words) < 2 || words[0] != "gres" || words[1] != "gpu" {
			continue
		}
		count, err := strconv.Atoi(words[len(words)-1])
		switch {
		case err != nil:
			ofModels++
		case len(words) == 3:
			return count
		default:
			ofModels += count
		}
	}
	return ofModels
}

package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

const (
	// GPUsPerNode is how many GPUs each node has.
	GPUsPerNode = 8
	// requeueDelay is how long Slurm keeps a requeued job from starting.
	requeueDelay = 121 * time.Second
)

// JobStates lists the states that a job can be in.
func JobStates() []string {
	return []string{cluster.JobRunning, cluster.JobPending, cluster.JobCompleted, cluster.JobFailed, cluster.JobNodeFail}
}

// JobSpec is a job as its owner submits it. Only Nodes and Length must be set.
type JobSpec struct {
	ID, User, Account, Partition, Comment string
	// Nodes are those that it starts on. After a requeue it takes the same number of any free nodes.
	Nodes []string
	// GPUs are the indexes of those that it has on each node. With none, it has its nodes whole.
	GPUs   []int
	Length time.Duration
	// NoRequeue and Interactive each keep Slurm from requeueing it.
	NoRequeue, Interactive bool
	// Queued has it wait for as many free nodes, ahead of every requeued job.
	Queued bool
}

// Job is a job as it is now.
type Job struct {
	JobSpec
	State string
	// On are the nodes of its latest attempt, unless it is pending.
	On         []string
	Start, End time.Time
	Restarts   int
	// Told is what nodemend has written to its output and AdminComment.
	Told []string

	eligible    time.Time
	reservation string
	// filler marks a job that only keeps one node busy, with none of its GPUs. It never runs again, and soon leaves the simulation.
	filler bool
}

// Submit starts a job, or queues it.
func (c *Cluster) Submit(spec JobSpec) {
	defer c.enter()()
	c.submit(spec)
	c.scheduleJobs()
}

func (c *Cluster) submit(spec JobSpec) *Job {
	if spec.ID == "" {
		c.serial++
		spec.ID = fmt.Sprint(c.serial)
	}
	spec.User = cmp.Or(spec.User, "user")
	if partitions := c.byName[spec.Nodes[0]].partitions; spec.Partition == "" && len(partitions) > 0 {
		spec.Partition = partitions[0]
	}
	j := &Job{JobSpec: spec, State: cluster.JobPending}
	c.jobs = append(c.jobs, j)
	if !spec.Queued {
		c.run(j, spec.Nodes)
	}
	return j
}

// Job returns the job with that id.
func (c *Cluster) Job(id string) (Job, bool) {
	defer c.enter()()
	if j := c.job(id); j != nil {
		return *j, true
	}
	return Job{}, false
}

// FailJob ends a running job as a crash of its program does.
func (c *Cluster) FailJob(id string) {
	defer c.enter()()
	if j := c.job(id); j != nil && j.State == cluster.JobRunning {
		c.end(j, cluster.JobFailed)
		c.scheduleJobs()
	}
}

// CancelJob ends a job that runs or waits, as its owner would.
func (c *Cluster) CancelJob(id string) {
	defer c.enter()()
	if j := c.job(id); j != nil && (j.State == cluster.JobRunning || j.State == cluster.JobPending) {
		c.end(j, cluster.JobCompleted)
	}
}

// Reservation names the one that the job has been given, or gives "".
func (j Job) Reservation() string { return j.reservation }

func (c *Cluster) job(id string) *Job {
	if i := slices.IndexFunc(c.jobs, func(j *Job) bool { return j.ID == id }); i >= 0 {
		return c.jobs[i]
	}
	return nil
}

func (c *Cluster) run(j *Job, nodes []string) {
	j.State = cluster.JobRunning
	j.On = nodes
	j.Start = c.now
	j.End = c.now.Add(j.Length)
	for _, name := range nodes {
		n := c.byName[name]
		n.jobs = append(n.jobs, cluster.Job{ID: j.ID, User: j.User, State: j.State, Nodes: nodes, End: j.End})
	}
}

func (j *Job) is(other cluster.Job) bool { return other.ID == j.ID }

func (c *Cluster) end(j *Job, state string) {
	j.State = state
	if j.End.After(c.now) {
		j.End = c.now
	}
	for _, name := range j.On {
		c.byName[name].jobs = slices.DeleteFunc(c.byName[name].jobs, j.is)
	}
}

func (c *Cluster) requeue(j *Job) {
	c.end(j, cluster.JobPending)
	j.On, j.eligible = nil, c.now.Add(requeueDelay)
	j.Restarts++
}

// followJobs ends the jobs that have run their time or lost a node, and starts those that can run.
func (c *Cluster) followJobs() {
	for _, j := range c.jobs {
		lost := func(name string) bool { return !slices.ContainsFunc(c.byName[name].jobs, j.is) }
		switch {
		case j.State != cluster.JobRunning:
		case !j.End.After(c.now):
			c.end(j, cluster.JobCompleted)
		case !slices.ContainsFunc(j.On, lost):
		case j.NoRequeue || j.Interactive:
			c.end(j, cluster.JobNodeFail)
		default:
			c.requeue(j)
		}
	}
	c.scheduleJobs()
}

func (c *Cluster) scheduleJobs() {
	c.jobs = slices.DeleteFunc(c.jobs, func(j *Job) bool { return j.filler && c.now.Sub(j.End) > minJobAge })
	for _, queued := range []bool{true, false} { // queued jobs go before requeued ones
		for _, j := range c.jobs {
			if j.State != cluster.JobPending || j.filler || j.eligible.After(c.now) || j.Queued != queued {
				continue
			}
			if free := c.freeFor(j); len(free) >= len(j.Nodes) {
				c.run(j, free[:len(j.Nodes)])
			}
		}
	}
}

// freeFor lists the nodes that the job could start on, with those that are kept for it first.
func (c *Cluster) freeFor(j *Job) []string {
	var kept, others []string
	for _, n := range c.nodes {
		switch {
		case len(n.jobs) > 0 || n.reserved || n.absent || !n.view().Available() || !slices.Contains(n.partitions, j.Partition):
		case c.meetsWindow(n, j.Length):
		case c.keptFor(n) == "":
			others = append(others, n.name)
		case n.keptFor == j.reservation:
			kept = append(kept, n.name)
		}
	}
	return append(kept, others...)
}

// EndJobs ends the node's running jobs, and cancels one that is queued for it.
func (c *Cluster) EndJobs(name string) {
	defer c.enter()()
	c.byName[name].jobs, c.byName[name].queued = nil, false
}

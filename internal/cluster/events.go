package cluster

// EventNewNode is the event that is raised for a node that Slurm has never shown before.
const EventNewNode = "NewNode"

// EventDrain is the name of the event for a node that anybody but nodemend has drained or set down.
const EventDrain = "SlurmDrain"

// EventJobFailed is the event that is raised for each node of a job that has failed.
const EventJobFailed = "JobFailed"

// LabelFailedJob names the job whose failure led to the check that found a fault.
const LabelFailedJob = "failed_job"

// Package fleet tests verdicts on each kind of machine. The real core, executor and probes run in
// virtual time, against fake nodes and the simulated Slurm.
package fleet

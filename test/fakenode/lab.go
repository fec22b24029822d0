package fakenode

import (
	"os"
	"path/filepath"
	"strings"
)

// lab is the folder of a slurm-lab; empty for none.
type lab string

// read gives nothing for a file that is not there, as before the lab is up.
func (l lab) read(name string) (content string, exists bool) {
	if l == "" {
		return "", false
	}
	data, err := os.ReadFile(filepath.Join(string(l), name))
	return string(data), err == nil
}

func (l lab) bounces(node string) (count int) {
	log, _ := l.read("log/reboots")
	for line := range strings.Lines(log) {
		if line == node+"\n" {
			count++
		}
	}
	return count
}

// off reports whether the node is in a bounce, or was left off by one.
func (l lab) off(node string) bool {
	_, noboot := l.read("noboot/" + node)
	_, hasSlurmd := l.read("pid/" + node)
	return l.bouncing(node) || (noboot && !hasSlurmd)
}

// bouncing reads the lab's pid file, which holds a pid and that process's start time.
func (l lab) bouncing(node string) bool {
	const stateField, startField = 0, 19 // in /proc/PID/stat, after the program's name
	pidFile, _ := l.read("pid/bounce-" + node)
	pid, start, found := strings.Cut(strings.TrimSpace(pidFile), " ")
	if !found {
		return false
	}
	stat, _ := os.ReadFile(filepath.Join("/proc", pid, "stat"))
	_, rest, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(rest)
	return len(fields) > startField && fields[stateField] != "Z" && fields[startField] == start
}

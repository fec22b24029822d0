package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

const maxLoginNodes = 64

type storageText struct {
	Mounts     []yamlfile.At[mountText] `yaml:"mounts"`
	LoginNodes []yamlfile.At[string]    `yaml:"login_nodes"`
}

type mountText struct {
	Path          string                         `yaml:"path"`
	Type          string                         `yaml:"type"`
	Source        string                         `yaml:"source"`
	Nodes         yamlfile.At[string]            `yaml:"nodes"`
	Login         yamlfile.At[bool]              `yaml:"login"`
	ReadOnly      bool                           `yaml:"read_only"`
	WriteIn       string                         `yaml:"write_in"`
	Skip          []yamlfile.At[string]          `yaml:"skip"`
	MinFree       yamlfile.At[freeSpace]         `yaml:"min_free"`
	MinFreeInodes yamlfile.At[freeInodes]        `yaml:"min_free_inodes"`
	MaxResponse   yamlfile.Duration              `yaml:"max_response"`
	Deadline      yamlfile.At[yamlfile.Duration] `yaml:"deadline"`
	Remount       string                         `yaml:"remount"`
}

func (l *loader) storage(file string, text storageText) (storage step.Storage) {
	for _, at := range text.LoginNodes {
		names, err := cluster.Expand(at.Value)
		if err != nil {
			l.findings.Add(file, at.Line, "login_nodes: %v", err)
		}
		if len(storage.LoginNodes)+len(names) > maxLoginNodes {
			l.findings.Add(file, at.Line, "there can be at most %d login_nodes", maxLoginNodes)
			break
		}
		for _, name := range names {
			if !slices.Contains(storage.LoginNodes, name) {
				storage.LoginNodes = append(storage.LoginNodes, name)
			}
		}
	}
	for i, at := range text.Mounts {
		if i == step.MaxMounts {
			l.findings.Add(file, at.Line, "there can be at most %d mounts", step.MaxMounts)
			break
		}
		m := l.mount(file, at)
		// A filesystem's incident is known by the path alone.
		if slices.ContainsFunc(storage.Mounts, func(other step.Mount) bool { return other.Path == m.Path }) {
			l.findings.Add(file, at.Line, "%.80q is listed twice", m.Path)
		}
		storage.Mounts = append(storage.Mounts, m)
	}
	return storage
}

func (l *loader) mount(file string, at yamlfile.At[mountText]) step.Mount {
	text := at.Value
	m := step.Mount{
		Path: text.Path, Type: text.Type, Source: text.Source, WorkersOnly: !text.Login.Or(true),
		ReadOnly: text.ReadOnly, WriteIn: text.WriteIn, Remount: text.Remount,
		// 1% is also the shipped Prometheus rule's, whose alert would otherwise be taken for a false one.
		MinFree: step.Headroom(text.MinFree.Or(freeSpace{Percent: 1})), MinFreeInodes: step.Headroom(text.MinFreeInodes.Or(freeInodes{Percent: 1})),
		MaxResponse: time.Duration(text.MaxResponse), Deadline: time.Duration(text.Deadline.Value),
	}
	if m.Remount == "never" {
		m.KeepPod = true
		m.Remount = step.RemountNever
	}
	if err := m.Check(); err != nil {
		l.findings.Add(file, at.Line, "%v", err)
	}
	if text.Deadline.Set() && m.Deadline == 0 {
		l.findings.Add(file, text.Deadline.Line, "deadline cannot be turned off; leave it out for %s", step.DefaultMountDeadline)
	}
	for _, part := range text.Skip {
		switch part.Value {
		case "write":
			m.SkipWrite = true
		case "targets":
			m.SkipTargets = true
		default:
			l.findings.Add(file, part.Line, "skip: %.40q must be write or targets", part.Value)
		}
	}
	m.Nodes = l.nodeSet(file, text.Nodes)
	return m
}

type (
	freeSpace  step.Headroom
	freeInodes step.Headroom
)

var headroomText = regexp.MustCompile(`^(\d{1,15}(?:\.\d{1,6})?) ?(%|[KMGTP]iB|)$`)

// UnmarshalText refuses a bare number, whose unit could only be guessed.
func (f *freeSpace) UnmarshalText(raw []byte) error {
	number, unit, ok := splitHeadroom(raw)
	if shift := slices.Index([]string{"KiB", "MiB", "GiB", "TiB", "PiB"}, unit) + 1; shift > 0 {
		number *= float64(uint64(1) << (10 * shift))
	}
	switch {
	case ok && (unit == "%" || number == 0):
		*f = freeSpace{Percent: number}
	case ok && unit != "" && number < 1<<63:
		*f = freeSpace{Count: uint64(number)}
	default:
		return fmt.Errorf("%.40q is neither a percentage below 100%%, nor a size such as 500GiB or 2TiB", raw)
	}
	return nil
}

func (f *freeInodes) UnmarshalText(raw []byte) error {
	number, unit, ok := splitHeadroom(raw)
	switch {
	case ok && unit == "%":
		*f = freeInodes{Percent: number}
	case ok && unit == "":
		*f = freeInodes{Count: uint64(number)}
	default:
		return fmt.Errorf("%.40q is neither a percentage below 100%%, nor a count such as 100000", raw)
	}
	return nil
}

func splitHeadroom(raw []byte) (number float64, unit string, ok bool) {
	parts := headroomText.FindStringSubmatch(strings.TrimSpace(string(raw)))
	if parts == nil {
		return 0, "", false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	return number, parts[2], err == nil && (parts[2] != "%" || number < 100)
}

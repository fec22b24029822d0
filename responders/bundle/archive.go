package bundle

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	logsFolder = "logs"
	// textRoom is what the summary and the timeline are taken to need.
	textRoom = 1 << 20
)

// FileName is the name of an incident's archive.
func FileName(incident bus.Incident) string { return rootOf(incident) + ".tar.gz" }

func rootOf(incident bus.Incident) string {
	if !plainName.MatchString(incident.Node) {
		return "nodemend-" + incident.ID
	}
	return "nodemend-" + incident.Node + "-" + incident.ID
}

// Pack writes the archive of an incident: its summary, its timeline, and the logs that were collected, if any.
func (s *Store) Pack(w io.Writer, incident bus.Incident, timeline []bus.Entry) error {
	folder, err := s.path(incident.ID)
	if err != nil {
		return err
	}
	packed, err := gzip.NewWriterLevel(w, gzip.BestSpeed) // the large logs are compressed already
	if err != nil {
		return err
	}
	archive, logs := tar.NewWriter(packed), filesUnder(filepath.Join(folder, logsFolder))
	add := func(name string, written time.Time, content []byte) error {
		header := &tar.Header{Name: path.Join(rootOf(incident), name), Mode: 0o600, ModTime: written, Size: int64(len(content))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := archive.Write(content)
		return err
	}
	err = errors.Join(add("summary.txt", incident.UpdatedAt, summaryOf(incident, len(logs))), add("timeline.txt", incident.UpdatedAt, timelineOf(timeline)))
	for _, log := range logs {
		content, readErr := os.ReadFile(log.path)
		if err = cmp.Or(err, readErr); err != nil {
			return err
		}
		err = add(filepath.ToSlash(strings.TrimPrefix(log.path, folder)), log.ModTime(), content)
	}
	return errors.Join(err, archive.Close(), packed.Close())
}

// Save writes the archive into the store, where it stays as long as the logs, and returns its path.
func (s *Store) Save(incident bus.Incident, timeline []bus.Entry) (string, error) {
	folder, err := s.path(incident.ID)
	if err != nil {
		return "", err
	}
	target := filepath.Join(folder, FileName(incident))
	file, err := s.create(incident.ID, target, measure(filepath.Join(folder, logsFolder)).bytes+textRoom)
	if err != nil {
		return "", err
	}
	if err := errors.Join(file.Truncate(0), s.Pack(file, incident, timeline), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(target))
	}
	return target, nil
}

func summaryOf(incident bus.Incident, logs int) []byte {
	var out strings.Builder
	line := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%-14s %s\n", key, text.Line(value, 1000))
		}
	}
	id := incident.Identity
	line("Node", incident.Target())
	line("Incident", incident.ID+", opened "+text.Time(incident.OpenedAt))
	line("Physical host", id.PhysicalHost)
	line("Resource", id.ResourceID)
	line("VM", strings.TrimSpace(id.VMID+" "+id.VMSize))
	line("Rack", incident.Rack)
	for _, g := range id.GPUs {
		line("GPU", fmt.Sprintf("%s, serial %s, at %s, %s", g.UUID, cmp.Or(g.Serial, "unknown"), g.Address, g.Model))
	}
	for _, f := range incident.Faults {
		line("Fault", f.Issue+" since "+text.Time(f.Since)+text.Suffix(": ", cmp.Or(f.Summary, f.Labels["reason"])))
	}
	for _, f := range incident.Findings {
		if f.Verdict == string(step.Fail) {
			line("Failed", f.Step+": "+f.Summary)
		}
	}
	for _, r := range incident.Repairs {
		line("Faulty", strings.TrimSpace(r.Host+" "+r.GPU))
		line("Tried", strings.Join(r.Remedies, ", "))
	}
	for _, r := range incident.Reports {
		line("Report", r.Name)
	}
	line("Logs", text.Count(logs, "file"))
	return []byte(out.String())
}

func timelineOf(timeline []bus.Entry) []byte {
	var out strings.Builder
	for _, e := range timeline {
		fmt.Fprintf(&out, "%s  %s: %s\n", text.Time(e.At), strings.Join(strings.Fields(e.Kind+" "+e.Step+" "+e.Verdict), " "), e.Text)
		for _, evidence := range e.Evidence {
			fmt.Fprintf(&out, "    $ %s\n", evidence.Command)
			for line := range strings.Lines(evidence.Output) {
				fmt.Fprintf(&out, "      %s\n", strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return []byte(text.Printable(out.String()))
}

// CountLogs reads an archive to its end, and counts the logs in it.
func CountLogs(r io.Reader) (logs int, err error) {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return 0, err
	}
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return logs, nil
		} else if err != nil {
			return logs, err
		}
		if strings.Contains(header.Name, "/"+logsFolder+"/") {
			logs++
		}
	}
}

package step

// Blame says what is at fault when a check fails, and so what may follow.
type Blame string

// The values of Blame. An empty one is the hardware's.
const (
	// BlameHardware is the only ground for a report, and all that counts in a host's history.
	BlameHardware Blame = "hardware"
	// BlameSoftware may get soft fixes and a reboot, and then goes to a person.
	BlameSoftware Blame = "software"
	// BlameSetting goes to a person at once, since no remedy would change it.
	BlameSetting Blame = "setting"
)

// Blames lists the values of Blame, from the mildest to the worst.
func Blames() []string {
	return []string{string(BlameSoftware), string(BlameSetting), string(BlameHardware)}
}

// IsHardware reports whether the hardware is at fault.
func (b Blame) IsHardware() bool { return b == "" || b == BlameHardware }

// Worse returns the blame that decides what follows. A setting goes before software, whose failure it may cause,
// and after whose remedies a person would still be needed.
func (b Blame) Worse(other Blame) Blame {
	switch {
	case b.IsHardware() || other.IsHardware():
		return BlameHardware
	case b == BlameSetting:
		return b
	}
	return other
}

// Failf builds a failure with its blame and a formatted summary.
func Failf(blame Blame, format string, args ...any) Result {
	r := Resultf(Fail, format, args...)
	r.Blame = blame
	return r
}

package doctor

import (
	"os"
	"slices"
	"strings"
)

const connectHint = "run nodemend connect, or "

// progress is how far a site has come with its set-up.
type progress struct {
	configured, inPod, enforces bool
	// serverMode is empty if no server answers.
	serverMode string
	// packaged is set if the configuration is where the package's service reads it.
	packaged bool
}

func (x *exam) progress() progress {
	_, inPod := os.LookupEnv("KUBERNETES_SERVICE_HOST")
	p := progress{configured: !x.Unconfigured, inPod: inPod, enforces: x.config.Enforce, packaged: x.config.Dir == "/etc/nodemend"}
	if s, _ := x.server(); s != nil { // its own check tells of an error
		p.serverMode = s.Mode
	}
	return p
}

// next names the one thing to do now. Flags is what a command needs to find the same configuration.
func (r Report) next(p progress, flags string) string {
	command := func(name string) string { return "nodemend " + name + flags }
	first := func(wanted func(Finding) bool) (Finding, bool) {
		if i := slices.IndexFunc(r.Checks, wanted); i >= 0 {
			return r.Checks[i], true
		}
		return Finding{}, false
	}
	connects := func(f Finding) bool { return strings.HasPrefix(f.Fix, connectHint) }
	failure, fails := first(func(f Finding) bool { return f.Verdict == Fail && (p.inPod || !connects(f)) })
	_, unconnected := first(func(f Finding) bool { return connects(f) && !p.inPod && (f.Verdict == Fail || !p.enforces) })
	paging, pagesNobody := first(func(f Finding) bool { return f.Check == "paging" && f.Verdict == Warn })
	connectStarts := unconnected && !p.enforces
	switch {
	case !p.configured:
		return "write a configuration: nodemend init --profile NAME /etc/nodemend"
	case fails:
		return "mend " + failure.Check + ", and run this again: " + failure.Fix
	case p.serverMode == "" && p.packaged && !connectStarts:
		return "start the server: systemctl enable --now nodemend"
	case p.serverMode == "" && !p.packaged:
		return "start the server: " + command("serve")
	case unconnected:
		return "add nodemend to Alertmanager and Prometheus: " + command("connect")
	case (p.serverMode == "enforce") != p.enforces:
		return "restart the server, so that it takes the mode of the configuration"
	case p.enforces:
		return "nothing, since the set-up is complete. To see what needs a person: " + command("status")
	case p.inPod:
		return "watch what it would do for some days, then set mode: enforce in values.yaml and run helm upgrade"
	case pagesNobody && strings.HasPrefix(paging.Fix, "set "):
		return "let nodemend page people: " + paging.Fix
	}
	return "watch what it would do for some days with " + command("status") + ", then run: " + command("enforce")
}

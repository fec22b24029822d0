package probe

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

var (
	ibstat     = Command{Argv: []string{"ibstat"}, Limit: quickLimit}
	ibstatCA   = regexp.MustCompile(`^CA '([^']+)'$`)
	ibstatPort = regexp.MustCompile(`^Port (\d{1,3}):$`)
)

// portRate is the speed of one InfiniBand port, in Gb/s.
type portRate struct {
	name   string
	active bool
	rate   float64
}

func (p portRate) String() string {
	if !p.active {
		return p.name + " is down"
	}
	return fmt.Sprintf("%s runs at %g Gb/s", p.name, p.rate)
}

func (v *visit) ibRate(ctx context.Context) step.Result {
	if v.hasNoInfiniBand() {
		return nothingToCheck("SKU %s has no InfiniBand", v.sku.Name)
	}
	rates, settled := v.readRates(ctx)
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	v.show(describe(rates)...)
	if v.sku.IBRate == nil {
		return v.noBaseline("the node has "+text.Count(len(rates), "InfiniBand port"), "ib_rate")
	}
	var tally portTally
	for _, p := range rates {
		tally.add(p.active, p.rate >= float64(*v.sku.IBRate), p.String())
	}
	return v.unlessBooting(v.judgeTally(tally, fmt.Sprintf("at %d Gb/s or more", *v.sku.IBRate)))
}

// readRates asks ibstat if sysfs shows no port, or no rate.
func (v *visit) readRates(ctx context.Context) ([]portRate, *step.Result) {
	ports, files, settled := v.readPortsWith(ctx, ibClass+"/*/ports/*/rate")
	if settled != nil {
		return nil, settled
	}
	var rates []portRate
	whole := true
	for _, p := range ports {
		number, unit, _ := strings.Cut(files[p.dir()+"rate"], " ")
		rate, ok := parseAmount(number)
		whole = whole && (!p.active() || (ok && strings.HasPrefix(unit, "Gb/sec")))
		rates = append(rates, portRate{name: p.name(), active: p.active(), rate: rate})
	}
	if whole && len(ports) > 0 {
		return rates, nil
	}
	out, err := v.run(ctx, ibstat)
	listed, ok := parseIBStat(out.Stdout)
	switch {
	case err == nil && ok && out.Exit == 0:
		return listed, nil
	case err != nil && !NeverRan(err):
		return nil, new(v.couldNot(ibstat.String(), err))
	case whole:
		return nil, nil
	}
	return nil, new(step.Resultf(step.Unknown, "neither %s nor ibstat gives the rate of every port", ibClass))
}

// parseIBStat leaves out Ethernet ports. A port's last line is its link layer.
func parseIBStat(output string) (rates []portRate, ok bool) {
	var device string
	var port *portRate
	hasRate := false
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ": ")
		switch ca, number := ibstatCA.FindStringSubmatch(line), ibstatPort.FindStringSubmatch(line); {
		case (ca != nil || number != nil) && port != nil:
			return nil, false
		case ca != nil:
			device, ok = ca[1], false
		case number != nil:
			port, hasRate, ok = &portRate{name: device + " port " + number[1]}, false, false
		case port == nil:
		case key == "State":
			port.active = value == "Active"
		case key == "Rate":
			number, _, _ := strings.Cut(value, " ")
			port.rate, hasRate = parseAmount(number)
		case key == "Link layer" && hasRate && slices.Contains([]string{"InfiniBand", "Ethernet"}, value):
			if value == "InfiniBand" {
				rates = append(rates, *port)
			}
			port, ok = nil, true
		}
	}
	return rates, ok
}

package render

import (
	"fmt"
	"html"
	"io"
	"math"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/sim/backtest"
)

// The plot's measures, in pixels.
const (
	plotWidth, plotHeight = 960, 440
	plotLeft, plotTop     = 56, 96
	plotColumns, plotRows = 864, 300
)

type plotSeries struct {
	name, style string
	filled      bool
	value       func(backtest.Level) int
}

// Plot draws the nodes out of service over time, against the limit, as SVG.
func Plot(w io.Writer, policy string, r *backtest.Result) error {
	all := []plotSeries{
		{"Out of service", `fill="#b9d3ec"`, true, func(l backtest.Level) int { return l.OutOfService }},
		{"Of those, not reported: the limit counts these", `fill="#1f5f9e"`, true, func(l backtest.Level) int { return l.Held }},
		{"Faulty, kept in service by a limit", `fill="none" stroke="#d9730d" stroke-width="1.5"`, false, func(l backtest.Level) int { return l.HeldBack }},
		{"Limit", `fill="none" stroke="#b3261e" stroke-width="1.5" stroke-dasharray="6 4"`, false, func(l backtest.Level) int { return l.Limit }},
	}
	peak, limit := 1, 0
	for _, l := range r.Levels {
		peak, limit = max(peak, l.OutOfService, l.HeldBack), max(limit, l.Limit)
	}
	if limit > 4*max(peak, 5) { // it would press all else flat
		limitLine := &all[len(all)-1]
		limitLine.name = fmt.Sprintf("Limit: %d, off the scale", limit)
		limitLine.value = func(backtest.Level) int { return 0 }
		limit = 0
	}
	tick := roundStep(max(peak, limit))
	top := (max(peak, limit)/tick + 1) * tick
	y := func(value int) float64 { return plotTop + plotRows*(1-float64(value)/float64(top)) }

	var svg strings.Builder
	title := svgText("Nodes out of service under " + text.Line(policy, 70))
	printf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="12" fill="#333">`+"\n", plotWidth, plotHeight)
	printf(&svg, "<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", title)
	printf(&svg, `<text x="%d" y="28" font-size="17" font-weight="bold">%s</text>`+"\n", plotLeft, title)
	printf(&svg, `<text x="%d" y="48">%s. The peak is %d.</text>`+"\n", plotLeft, svgText(backtestScope(r)), r.PeakOutOfService)
	for value := 0; value <= top; value += tick {
		printf(&svg, `<path d="M%d %.1fh%d" stroke="#e3e3e3"/><text x="%d" y="%.1f" text-anchor="end">%d</text>`+"\n", plotLeft, y(value), plotColumns, plotLeft-8, y(value)+4, value)
	}
	plotTimes(&svg, r.Since, r.Until)
	x := plotLeft
	for _, s := range all {
		printf(&svg, `<path d="%s" %s/>`+"\n", outline(columns(r, s.value), y, s.filled), s.style)
		if s.filled {
			printf(&svg, `<rect x="%d" y="64" width="18" height="12" %s/>`, x, s.style)
		} else {
			printf(&svg, `<path d="M%d 70h18" %s/>`, x, s.style)
		}
		printf(&svg, `<text x="%d" y="74">%s</text>`+"\n", x+24, s.name)
		x += 44 + 6*len(s.name)
	}
	printf(&svg, `<path d="M%d %dh%d" stroke="#333"/>`+"\n</svg>\n", plotLeft, plotTop+plotRows, plotColumns)
	_, err := io.WriteString(w, svg.String())
	return err
}

// svgText also drops the two characters that are printable and still no XML.
func svgText(s string) string {
	return html.EscapeString(strings.NewReplacer("\ufffe", "", "\uffff", "").Replace(s))
}

// roundStep is the 1, 2 or 5 times a power of ten that cuts top into at most six parts.
func roundStep(top int) int {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if top <= 6*digit*power {
				return digit * power
			}
		}
	}
}

// columns gives the highest value in each pixel's time, so that no peak is lost and the file stays small.
func columns(r *backtest.Result, value func(backtest.Level) int) []int {
	highest := make([]int, plotColumns)
	length := math.Max(r.Until.Sub(r.Since).Seconds(), 1)
	column := func(at time.Time) int { return min(int(at.Sub(r.Since).Seconds()/length*plotColumns), plotColumns-1) }
	for i, level := range r.Levels {
		last := plotColumns - 1
		if i+1 < len(r.Levels) {
			last = column(r.Levels[i+1].At)
		}
		for c := column(level.At); c <= last; c++ {
			highest[c] = max(highest[c], value(level))
		}
	}
	return highest
}

// outline is a path of steps. One that is not filled leaves out what runs along the axis.
func outline(values []int, y func(int) float64, filled bool) string {
	var d strings.Builder
	printf(&d, "M%d %.1f", plotLeft, y(values[0]))
	for c := 1; c <= len(values); c++ {
		if c < len(values) && values[c] == values[c-1] {
			continue
		}
		if values[c-1] == 0 && !filled {
			printf(&d, "M%d %.1f", plotLeft+c, y(0))
		} else {
			printf(&d, "H%d", plotLeft+c)
		}
		if c < len(values) {
			printf(&d, "V%.1f", y(values[c]))
		}
	}
	if filled {
		printf(&d, "V%.1fH%dZ", y(0), plotLeft)
	}
	return d.String()
}

func plotTimes(w io.Writer, since, until time.Time) {
	const day, mostTicks = 24 * time.Hour, 8
	length := max(until.Sub(since), time.Second)
	every := time.Second
	layout := time.TimeOnly
	for _, every = range []time.Duration{time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 14 * day} {
		if length/every <= mostTicks {
			break
		}
	}
	at := since.Truncate(every)
	next := func(t time.Time) time.Time { return t.Add(every) }
	switch months := int(length/(30*day))/mostTicks + 1; {
	case length/every > mostTicks:
		at = time.Date(since.Year(), since.Month(), 1, 0, 0, 0, 0, time.UTC)
		layout = "Jan 2006"
		next = func(t time.Time) time.Time { return t.AddDate(0, months, 0) }
	case every >= day:
		layout = "Jan 2"
	case every >= time.Minute:
		layout = "Jan 2 15:04"
	}
	for ; !at.After(until); at = next(at) {
		if x := plotLeft + plotColumns*at.Sub(since).Seconds()/length.Seconds(); !at.Before(since) {
			printf(w, `<path d="M%.1f %dv5" stroke="#333"/><text x="%.1[1]f" y="%[3]d" text-anchor="middle">%s</text>`+"\n", x, plotTop+plotRows, plotTop+plotRows+20, at.Format(layout))
		}
	}
}

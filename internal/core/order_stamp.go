package core

import (
	"fmt"
	"hash/crc32"
	"strconv"

	"github.com/nodemend/nodemend/bus"
)

// This file refuses an order that was given on an outdated view. It compares stamps, since a later wait may have the
// same words.

const changedSinceShown = "it has changed since it was shown, so look again"

// renewStamp outdates every view so far. The time goes in, or a store that was restored would repeat its stamps.
func (c *Core) renewStamp(inc *incident) {
	inc.orders.Epoch = digest(inc.orders.Epoch, c.clock.Now.UnixNano())
	c.save(inc)
}

// stamp is bus.Incident's Stamp.
func (inc *incident) stamp() string {
	if inc.view.State == bus.Closed {
		return ""
	}
	return stampOf(inc.orders.Epoch, len(inc.faults), inc.lead().Issue, inc.holds())
}

func (k *liveCampaign) stamp() string { return stampOf(k.State, k.Since.UnixNano()) }

func stampOf(parts ...any) string { return strconv.FormatUint(uint64(digest(parts...)), 36) }

func digest(parts ...any) uint32 { return crc32.ChecksumIEEE(fmt.Appendln(nil, parts...)) }

// outdated reports whether the order was given on the view of another stamp.
func (o Order) outdated(stamp string) bool { return o.Shown != "" && o.Shown != stamp }

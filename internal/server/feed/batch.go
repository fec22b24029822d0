package feed

import (
	"maps"
	"time"
)

// These bound what is kept while the webhook is away. Beyond them, news is only counted.
const (
	maxTopics  = 500
	maxTargets = 20_000
)

// batch is the news that one message will tell. Its size follows the fleet, not the length of an outage.
type batch struct {
	stories     []*story
	byTopic     map[topic]*story
	leftOut     int
	first, last time.Time
}

// story is all news of one topic, with the words of the first.
type story struct {
	news
	about, incident string
	targets         map[string]struct{}
}

func (b *batch) empty() bool { return b.first.IsZero() }

func (b *batch) add(n news, target, incident string, at time.Time) {
	b.last = at
	if b.empty() {
		b.first = at
	}
	b.addStory(&story{news: n, about: target, incident: incident, targets: map[string]struct{}{target: {}}})
}

func (b *batch) addStory(s *story) {
	switch known := b.byTopic[s.topic]; {
	case known != nil && len(known.targets) < maxTargets:
		maps.Copy(known.targets, s.targets)
	case known == nil && len(b.stories) < maxTopics:
		if b.byTopic == nil {
			b.byTopic = map[topic]*story{}
		}
		b.stories = append(b.stories, s)
		b.byTopic[s.topic] = s
	default:
		b.leftOut += len(s.targets)
	}
}

// absorb adds the news of a later batch.
func (b *batch) absorb(later batch) {
	switch {
	case later.empty():
	case b.empty():
		*b = later
	default:
		b.last, b.leftOut = later.last, b.leftOut+later.leftOut
		for _, s := range later.stories {
			b.addStory(s)
		}
	}
}

// keepOnlyTheCount drops the stories, and counts them as left out.
func (b *batch) keepOnlyTheCount() {
	for _, s := range b.stories {
		b.leftOut += len(s.targets)
	}
	b.stories, b.byTopic = nil, nil
}

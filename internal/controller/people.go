package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/store"
)

// This file takes what people ask for. Each request is committed together with its entry in the audit.

// ErrTokenRefused is wrapped by the error of a change to the tokens that cannot be made.
var ErrTokenRefused = errors.New("nothing was changed")

var errPolicyPending = errors.New("nothing was started: the policy was edited, and is still being tested; try again in a few seconds")

func (c *Controller) restorePeople(r store.Record) error {
	if r.ID == store.TokensRecord {
		return c.Tokens.Restore(r.Data)
	}
	return c.Audit.Restore(r)
}

// Order carries out an operator's request, and returns once it is on disk.
func (c *Controller) Order(ctx context.Context, order core.Order) (core.Reply, error) {
	// A campaign keeps the playbook that it began with, and a person often edits that just before.
	if order.TakesUpAPlaybook() && c.PolicyPending != nil && c.PolicyPending(c.LivePolicy().Revision) {
		return core.Reply{}, errPolicyPending
	}
	c.catchUpWithDrains(ctx, order)
	order, err := WithJobs(ctx, c.Executor.Slurm, order)
	if err != nil {
		return core.Reply{}, err
	}
	m := Message{Input: order}
	if !order.DryRun {
		m.Keep = func(at time.Time, reply core.Reply) ([]store.Record, error) {
			return c.audited(at, AuditEntry(order, reply))
		}
	}
	reply, err := c.submitMessage(ctx, m)
	if err == nil {
		c.Log.Info().Str("order", order.Verb).Str("by", order.By).Str("reason", order.Reason).
			Int("done", len(reply.Done)).Int("refused", len(reply.Refused)).Msg("operator's order")
	}
	return reply, err
}

// AuditEntry has the order as the command line takes it.
func AuditEntry(o core.Order, reply core.Reply) people.Entry {
	if k := o.Campaign; k != nil && k.Together && k.Playbook == campaign.Acceptance {
		o.Verb, o.Campaign = "accept", &campaign.Options{Partition: k.Partition, For: k.For}
	}
	return people.Entry{
		By: cmp.Or(o.By, core.Nameless), OwnLogin: o.OwnLogin, Order: o.Verb, Detail: optionsOf(o), Reason: o.Reason,
		Target: cmp.Or(cluster.ListTargets(slices.Values(o.Nodes)), text.Suffix("rack ", o.Rack)),
		Done:   len(reply.Done), Refused: len(reply.Refused), Answer: cmp.Or(slices.Concat(reply.Refused, reply.Done)...),
	}
}

// optionsOf writes them as the command line takes them.
func optionsOf(o core.Order) string {
	words := text.Suffix(" --action ", o.Action) + text.Suffix(" --category ", o.Category) + text.Suffix(" --playbook ", strings.Join(o.Playbooks, ","))
	if k := o.Campaign; k != nil {
		words = k.Playbook + text.Suffix(" --partition ", k.Partition) + text.Suffix(" --max ", k.Max) + words
		if k.HasLength() {
			words += " --for " + text.Duration(k.For)
		}
	}
	if o.Window != nil {
		words += " " + o.Window.String()
	}
	if !o.Until.IsZero() {
		words += " --until " + o.Until.UTC().Format(time.RFC3339)
	}
	for _, flag := range []struct {
		name string
		set  bool
	}{{"force", o.Force}, {"done", o.Done}, {"all", o.All}, {"maintenance", o.Maintenance}} {
		if flag.set {
			words += " --" + flag.name
		}
	}
	return strings.TrimSpace(words)
}

func (c *Controller) audited(at time.Time, e people.Entry) ([]store.Record, error) {
	e.At, e.By, e.Order = at.UTC(), text.Line(e.By, 80), text.Line(e.Order, 80)
	e.Target, e.Detail, e.Reason, e.Answer = text.Line(e.Target, 2000), text.Line(e.Detail, 300), text.Line(e.Reason, 300), text.Line(e.Answer, 300)
	record, err := c.Audit.Add(e)
	return []store.Record{record}, err
}

// Note enters a request that is no order to the core in the audit, and returns once that is on disk.
func (c *Controller) Note(ctx context.Context, e people.Entry) error {
	_, err := c.submitMessage(ctx, Message{Keep: func(at time.Time, _ core.Reply) ([]store.Record, error) { return c.audited(at, e) }})
	return err
}

// AddToken makes a person's token, and returns it once its hash is on disk.
func (c *Controller) AddToken(ctx context.Context, by string, t people.Token) (string, error) {
	var token string
	entry := people.Entry{By: by, Order: "token-add", Target: t.Name, Detail: "--role " + string(t.Role)}
	err := c.changeTokens(ctx, entry, func(at time.Time) (err error) {
		token, err = c.Tokens.Add(t.Name, t.Role, at)
		return err
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// RevokeToken ends a person's token at once, and returns when that is on disk.
func (c *Controller) RevokeToken(ctx context.Context, by, name string) error {
	return c.changeTokens(ctx, people.Entry{By: by, Order: "token-revoke", Target: name}, func(at time.Time) error { return c.Tokens.Revoke(name, at) })
}

// ResumeToken lets in a token that a restore has suspended, and returns when that is on disk.
func (c *Controller) ResumeToken(ctx context.Context, by, name string) error {
	return c.changeTokens(ctx, people.Entry{By: by, Order: "token-resume", Target: name}, func(time.Time) error { return c.Tokens.Resume(name) })
}

func (c *Controller) changeTokens(ctx context.Context, e people.Entry, change func(at time.Time) error) error {
	var refusal error
	_, err := c.submitMessage(ctx, Message{Keep: func(at time.Time, _ core.Reply) ([]store.Record, error) {
		if refusal = change(at.UTC()); refusal != nil {
			return nil, nil //nolint:nilerr // the refusal goes to the caller; an error here would stop the controller
		}
		e.By, e.Done = cmp.Or(e.By, core.Nameless), 1
		records, auditErr := c.audited(at, e)
		tokens, err := c.Tokens.Record()
		return append(records, tokens), errors.Join(auditErr, err)
	}})
	if err == nil && refusal != nil {
		return fmt.Errorf("%w: %w", ErrTokenRefused, refusal)
	}
	return err
}

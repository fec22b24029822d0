package rules

// ForMaintenance returns the playbook that holds a node during its maintenance. It outranks every order, since
// one that has waited for the node's jobs would otherwise run just as the work starts.
func (p *Policy) ForMaintenance() *Playbook {
	plan := p.ForOrder("", "")
	plan.Rank = rankOfReportOrder + 1
	plan.Confirm = plan.Verify // for a maintenance that ends before its drain
	return plan
}

// BehindOrders returns that playbook as one that gives way to an order for an action.
func (p *Playbook) BehindOrders() *Playbook {
	plan := *p
	plan.Rank = min(plan.Rank, rankOfDrainOrder)
	return &plan
}

// checkMaintenance is for a rule with "maintenance: true".
func (l *loader) checkMaintenance(file string, text ruleText) {
	makesFault := text.Issue.Set() || text.Playbook.Set() || text.Scope.Set() || text.Key.Set() || text.SeenBy.Set() || text.Latch || text.Adopt
	if makesFault || text.SkipTo.Set() || text.Check.Set() || text.Ignore {
		l.findings.Add(file, text.Maintenance.Line, "a rule with maintenance makes no fault, so it has only a name and a when")
	}
}

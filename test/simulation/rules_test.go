package simulation

// rule is one thing that the oracle checks. Its number is that of docs/reference/guarantees.md.
type rule string

const (
	theirDrain          rule = "rule 1: somebody else's drain is left alone"
	staysResumed        rule = "rule 2: a node that a person resumed is not drained for the same alert"
	looksFirst          rule = "rule 3: a look comes before each action, and the node is nodemend's"
	readsBack           rule = "rule 3: a drain or an undrain is read back"
	labelIsText         rule = "rule 4: only nodes' names and plain reasons reach Slurm"
	absentLeftAlone     rule = "rule 5: a node that is absent or in maintenance is left alone"
	faultsWaitInWindow  rule = "rule 5: a fault's remedy waits for the end of a maintenance"
	checkedAfterWindow  rule = "rule 6: a node is checked after its maintenance"
	returnsChecked      rule = "rule 6: a node returns only once its check has passed"
	unknownNoGround     rule = "rule 6: only a failure is ground for a reboot"
	noJobWhileHeld      rule = "rule 7: no job starts on a held node"
	drainPutBack        rule = "rule 7: a lost drain is put back"
	rebootReserved      rule = "rule 7: a reservation covers each reboot"
	holdOutlivesPod     rule = "rule 7: on Kubernetes, a hold has a reservation and a cordon"
	windowReserved      rule = "rule 7: a maintenance has its reservation"
	windowHeld          rule = "rule 7: a node is held throughout its maintenance"
	loadContained       rule = "rule 7: a load test has its nodes to itself, and ends before the undrain"
	jobsLive            rule = "rule 8: no job is killed unasked"
	laterFaultKept      rule = "rule 9: a fault that comes during a repair adds its check"
	drainHasGround      rule = "rule 10: each drain has a fault of its own"
	withinOutLimit      rule = "rule 11: out_of_service holds"
	withinDrainRate     rule = "rule 11: the limit on drains holds"
	withinAvailable     rule = "rule 11: min_available holds"
	withinRebooting     rule = "rule 11: the limit on reboots at once holds"
	withinReports       rule = "rule 11: the limit on reports holds"
	withinPlanned       rule = "rule 11: the limit on planned work holds"
	withinCampaign      rule = "rule 11: a campaign keeps to its width"
	brokenGateDenies    rule = "rule 11: a gate that fails denies"
	wayOut              rule = "rule 12: every node can be got back"
	onlyOpenFaults      rule = "rule 13: only an open fault is drained for"
	noRebootLoop        rule = "rule 14: no node is rebooted in a loop"
	reportHasGround     rule = "rule 14: no host is reported on an alert alone"
	ownAlertNoFault     rule = "rule 15: what a reboot sets off is no fault unless it lasts"
	windowHasGround     rule = "rule 15: no maintenance begins but one that is due, and a restart's echo is none"
	oneCause            rule = "rule 16: a rack's or a filesystem's fault gets no reboot for each node"
	observeOnly         rule = "rule 17: observe changes nothing"
	nothingLost         rule = "rule 18: an acknowledged alert becomes a fault"
	rebootedOnce        rule = "rule 19: no reboot is repeated"
	reportedOnce        rule = "rule 19: no report is repeated"
	comesToRest         rule = "rule 20: every incident ends or asks for a person"
	nothingForgotten    rule = "rule 20: a held node has an incident"
	hungHoldsUpNone     rule = "rule 20: checks that hang hold up no other check"
	notLeftOff          rule = "rule 20: a person is told of a machine that is left off"
	cloudOutageShown    rule = "rule 21: status tells that the cloud is away"
	outageShown         rule = "rule 21: status tells of an outage"
	lastGoodPolicy      rule = "rule 22: a policy that does not load changes nothing"
	keepsPlaybook       rule = "rule 22: a fault keeps its playbook"
	identityStored      rule = "rule 23: the identity is stored before a reboot"
	sameMachine         rule = "rule 23: one machine's failure is no ground to act on another"
	faultOutlivesReason rule = "rule 24: a fault ends only by evidence or by a person"
	onlySeenCleared     rule = "rule 25: only a check that can see a fault clears it"
	nothingUnheard      rule = "rule 26: an alert that nodemend does not handle reaches a person"
	windowShown         rule = "rule 26: status lists each maintenance"
	reportHasEvidence   rule = "rule 27: a report needs evidence against the hardware"
	orderKept           rule = "rule 28: an accepted order is carried out, or its giver is told why not"
	plannedGivesWay     rule = "rule 29: orders and tests do not delay a fault's drain"
	testGivesWay        rule = "rule 29: a scheduled test ends when its node is held"
	nothingLeftBehind   rule = "rule 30: what nodemend put into Slurm is removed or shown"
	windowRemoved       rule = "rule 30: the reservation of a maintenance that is called off is removed or shown"
	hostFreed           rule = "rule 30: on Kubernetes, a host with no hold is freed"
	lossIsTold          rule = "rule 31: a store that has lost something is shown, and not acted on"
	clockChangesNothing rule = "rule 31: a step of the clock changes no verdict"
	restartedOnce       rule = "rule 32: a job is restarted at most once for a fault"
	jobNotHeld          rule = "rule 32: no job is lost or left waiting by its restart"
	onlyHolderActs      rule = "the lease: a nodemend that has been succeeded does nothing"
	pauseHolds          rule = "a pause holds back new actions"
	silenceHolds        rule = "a silence holds back new actions"

	// sound is broken by a panic, an error or a loop.
	sound rule = "the controller runs"
)

var allRules = []rule{
	theirDrain, staysResumed, looksFirst, readsBack, labelIsText, absentLeftAlone, returnsChecked, unknownNoGround,
	noJobWhileHeld, drainPutBack, rebootReserved, loadContained, jobsLive, laterFaultKept, drainHasGround,
	withinOutLimit, withinDrainRate, withinAvailable, withinRebooting, withinReports, brokenGateDenies, wayOut,
	onlyOpenFaults, noRebootLoop, reportHasGround, ownAlertNoFault, oneCause, observeOnly, nothingLost,
	rebootedOnce, reportedOnce, comesToRest, nothingForgotten, hungHoldsUpNone, outageShown, lastGoodPolicy, keepsPlaybook,
	identityStored, sameMachine, withinPlanned, faultOutlivesReason, onlySeenCleared, nothingUnheard, reportHasEvidence,
	orderKept, plannedGivesWay, nothingLeftBehind, lossIsTold, clockChangesNothing, onlyHolderActs, pauseHolds, silenceHolds,
	holdOutlivesPod, hostFreed, restartedOnce, jobNotHeld, withinCampaign, testGivesWay,
	faultsWaitInWindow, checkedAfterWindow, windowReserved, windowHeld, windowHasGround, windowShown, windowRemoved, notLeftOff, cloudOutageShown,
}

package triage

const (
	// stepsToSurvive is more than the one or two lines that other ranks still print after one has failed.
	stepsToSurvive = 3
	// lastLines is how near the end an unknown error line must be to count.
	lastLines = 5
)

// ranking keeps the finding that best explains a log so far, in constant space.
type ranking struct {
	best    finding
	settled finding // the best when a test last failed or a session began; later success cannot excuse it
	suspect finding // was survived, or only warned of: it counts if the log fails and names no other reason

	steps    int  // of progress since the last finding
	doomed   bool // a process died of best, so progress is only late output
	finished bool // the program said that it succeeded
}

// offer makes a finding of the latest line, if that explains more than the best so far.
func (r *ranking) offer(found *rule, at int, log *recent) {
	if found.Rank == noise {
		if r.best.rank <= noise && !r.finished {
			r.best.set(found, at, log)
		}
		return
	}
	if r.best.yieldsTo(found) {
		r.best.set(found, at, log)
	}
	r.steps = 0
	r.doomed = r.doomed || found.Rank == cascade || found.Rank == symptom || found.Rank == crash
}

// doubt makes the latest line the suspect. The last one is nearest to the failure.
func (r *ranking) doubt(found *rule, at int, log *recent) {
	if r.best.rank < cascade && (found != r.suspect.rule || log.seen > r.suspect.seen+lastLines) {
		r.suspect.set(found, at, log)
	}
}

// reopen lets what follows name an exception better: the rest of its chain, or the output of its test.
func (r *ranking) reopen() {
	r.best.open = true
}

func (r *ranking) step() {
	if r.steps++; r.steps >= stepsToSurvive || r.best.rank == noise {
		r.survive()
	}
}

// recover believes the program, though not about values that it may never have looked at.
func (r *ranking) recover() {
	r.finished = true
	if r.best.rank != unranked && r.best.rule.category != "numerics" {
		r.survive()
	}
}

func (r *ranking) survive() {
	if r.doomed || r.best.seen == r.settled.seen || r.best.lasts() {
		return
	}
	if r.best.rank >= failure {
		r.suspect = r.best
	}
	r.best = r.settled
}

func (r *ranking) hear(told news) {
	switch told {
	case passed:
		if r.best.seen != r.settled.seen {
			r.best = r.settled
		}
		r.suspect.rank, r.doomed, r.finished = unranked, false, true
	case began, failed:
		if r.best.rank > noise && r.best.seen != r.settled.seen {
			r.settled = r.best
		}
	case showsOutput:
		r.reopen()
	case heading:
		r.best.open = false
	case noNews:
	}
}

// follow adds the latest line to the excerpts that it belongs to.
func (r *ranking) follow(log *recent) {
	r.best.follow(log)
	r.settled.follow(log)
	r.suspect.follow(log)
}

// answer is the finding that explains a log of this many lines.
func (r *ranking) answer(seen int) *finding {
	switch best := &r.best; {
	case best.rank == noise && seen-best.seen >= lastLines:
		return &finding{}
	case best.rank != unranked && best.rank < failure && best.rule.category == unknown && r.suspect.rank != unranked:
		r.suspect.rank = symptom
		return &r.suspect
	default:
		return best
	}
}

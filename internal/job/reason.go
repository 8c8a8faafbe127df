package job

// The reasons for closing that are neither a CLOSESPIDER_ limit nor the spider's own.
const (
	ReasonFinished    = "finished"
	ReasonCancelled   = "cancelled"
	ReasonShutdown    = "shutdown"
	ReasonFailed      = "spider_error"
	ReasonStartError  = "start_error"
	ReasonSystemError = "system_error"
	ReasonMemory      = "memusage_exceeded"
	// ReasonPublishing stands in for a stopped run's reason until its feeds have caught up.
	ReasonPublishing = "publishing"
)

// StoppedAtLimit reports whether the run stopped at a CLOSESPIDER_ limit or because the
// spider closed it, and its feeds have caught up.
func (e Ending) StoppedAtLimit() bool {
	switch e.Reason {
	case "", ReasonFinished, ReasonCancelled, ReasonShutdown, ReasonFailed, ReasonStartError, ReasonSystemError, ReasonMemory, ReasonPublishing:
		return false
	}
	return e.Status == Stopped
}

// Over reports whether --again begins a new run after this one, rather than resuming it.
func (e Ending) Over() bool { return e.Status == Finished || e.StoppedAtLimit() }

// Ending returns how the run was left.
func (r RunRecord) Ending() Ending { return Ending{Status: r.Status, Reason: r.Reason, Error: r.Error} }

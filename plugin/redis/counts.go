package redis

import "maps"

// Counts implements [job.Store].
func (s *store) Counts() map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := map[string]int64{}
	maps.Copy(counts, s.last.Run.Counts)
	maps.Copy(counts, s.sessionCounts)
	return counts
}

// showCounts copies some of the job's own counts into the stats.
func (s *store) showCounts(counts map[string]int64) {
	for key, n := range counts {
		if s.options.Stats.Int(key) != n {
			s.options.Stats.Set(key, n)
		}
	}
}

// absorbCounts must be called before the reply is stored as the latest one.
func (s *store) absorbCounts(out exchangeReply) {
	for key := range s.last.Run.Counts {
		if out.Run.Counts[key] == 0 { // as when --retry-failed takes back every fate of a kind
			s.options.Stats.Set(key, int64(0))
		}
	}
	s.showCounts(out.Run.Counts)
	s.showCounts(out.SessionCounts)
	maps.Copy(s.sessionCounts, out.SessionCounts)
	s.countVersion = out.Run.CountVersion
}

// countsOf returns all of a run's counts.
func (k keys) countsOf(r *runRecord) (map[string]int64, error) {
	fields, err := k.fields(k.of(r.Number, "counts"))
	counts := map[string]int64{}
	maps.Copy(counts, r.Counts)
	for key, text := range fields {
		counts[key] = parseNumber(text)
	}
	return counts, err
}

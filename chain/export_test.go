package chain

// RunAhead has Greedy work as on a GPU, so that the CPU can take it through many faults quickly.
func (s *Sequence) RunAhead() { s.runsAhead = true }

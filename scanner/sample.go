package scanner

// A Sample describes a scan that read only some of the objects.
type Sample struct {
	Percent float64 `json:"percent"`
	// Listed counts the objects that the sample was drawn from, and Picked those that were drawn.
	Listed int64 `json:"listed"`
	Picked int64 `json:"picked"`

	// Mislabeled and Dangerous estimate the totals among all the listed objects.
	Mislabeled Estimate `json:"mislabeled"`
	Dangerous  Estimate `json:"dangerous"`
}

// An Estimate is a likely total with its 95% confidence interval.
type Estimate struct {
	// Seen counts the picked objects that the estimate rests on.
	Seen  int64 `json:"seen"`
	Total int64 `json:"total"`
	Low   int64 `json:"low"`
	High  int64 `json:"high"`
}

func (s *Sample) plus(o Sample) *Sample {
	if s != nil {
		o.Listed += s.Listed
		o.Picked += s.Picked
		o.Mislabeled.Seen += s.Mislabeled.Seen
		o.Dangerous.Seen += s.Dangerous.Seen
	}
	return &o
}

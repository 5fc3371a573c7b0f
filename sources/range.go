package sources

// A Range holds the keys in (After, Through], compared as bytes. No key is empty, so an empty bound is an open one,
// and the zero Range holds every key.
type Range struct {
	After   string
	Through string
}

// Contains reports whether key lies in r.
func (r Range) Contains(key string) bool {
	return key > r.After && !r.EndsBefore(key)
}

// EndsBefore reports whether key lies above r, so that a listing in byte order can stop.
func (r Range) EndsBefore(key string) bool {
	return r.Through != "" && key > r.Through
}

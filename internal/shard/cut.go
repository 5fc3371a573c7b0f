package shard

// A piece is a run of neighbouring keys that no cut divides.
type piece struct {
	first string
	size  float64 // counted or estimated
}

// cut returns n shards that tile all keys, each ending at the edge of a piece nearest to its fair share. The pieces
// are in order, and there is at least one.
func cut(pieces []piece, n int) []Shard {
	total := 0.0
	for _, p := range pieces {
		total += p.size
	}
	shards := make([]Shard, n)
	after, next, passed := "", 1, pieces[0].size
	counted := 0.0
	for i := range shards {
		// A shard takes the first key of the piece that follows it, so that each bound is a key that exists.
		for next < len(pieces)-1 && passed+pieces[next].size/2 < total*float64(i+1)/float64(n) {
			passed += pieces[next].size
			next++
		}
		through := pieces[min(next, len(pieces)-1)].first
		if i == n-1 {
			through, passed = "", total
		}
		shards[i] = Shard{After: Text(after), Through: Text(through), Objects: int64(passed - counted + 0.5)}
		after, counted = through, passed
	}
	return shards
}

// imbalance returns the size of the largest shard over the mean, by what the pieces say.
func imbalance(shards []Shard, pieces []piece) float64 {
	var total, size, largest float64
	at := 0
	for _, p := range pieces {
		for ; at < len(shards)-1 && p.first >= string(shards[at].Through); at++ {
			size = 0
		}
		total, size = total+p.size, size+p.size
		largest = max(largest, size)
	}
	return largest * float64(len(shards)) / total
}

// Undivided returns n shards for a source that is empty now. The last holds whatever comes later.
func Undivided(n int) []Shard { return cut([]piece{{first: " "}}, n) }

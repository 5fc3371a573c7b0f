package fix

import (
	"context"
	"errors"
	"strings"

	"github.com/bulksniff/bulksniff/internal/fix/journal"
	"github.com/bulksniff/bulksniff/internal/fix/object"
)

// look reads the object. If a write to it has no recorded outcome, it first ends that write's upload, and then
// records what the object shows.
func (j *job) look(ctx context.Context) (object.State, error) {
	if err := j.abortUpload(ctx); err != nil {
		return object.State{}, err
	}
	live, err := j.bucket.Read(ctx, j.key)
	if errors.Is(err, object.ErrGone) {
		j.unsure = false
	}
	if err != nil {
		return live, err
	}
	j.answered.Store(true)
	if j.history.Open == nil {
		return live, nil
	}
	return live, j.settle(ctx, j.history.Open, &live)
}

func (j *job) settle(ctx context.Context, intent *journal.Record, live *object.State) error {
	leave := func(reason string) error { return j.record(journal.Record{Event: journal.Left, Reason: reason}) }
	if live.Same(intent.From) {
		if j.started.Sub(intent.Time) > 2*object.CopyTimeout {
			return leave("the copy never took effect")
		}
		return nil // the store may still be at work on it
	}
	same, err := j.sameBytes(ctx, intent, live)
	if err != nil {
		return err
	}
	differences, notes := object.Compare(intent.To, live)
	switch {
	case same && len(differences) == 0:
		return j.done(intent, live, notes)
	case same && len(changesBetween(live, intent.To)) == 0:
		// Whose doing this is cannot be told, and undo must not overwrite another's.
		j.unsure = false
		return conflict("it has the new values, and has changed besides: " + strings.Join(differences, "; "))
	}
	return leave("someone else has changed it")
}

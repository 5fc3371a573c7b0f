package fix

import (
	"context"
	"strings"

	"github.com/bulksniff/bulksniff/internal/fix/journal"
	"github.com/bulksniff/bulksniff/internal/fix/object"
)

func (j *job) undo(ctx context.Context) error {
	live, err := j.look(ctx)
	h := &j.history
	if err != nil || !h.Undoable() {
		return err
	}
	old := h.First.From
	differences, notes := object.Compare(old, &live)
	if len(differences)+len(notes) == 0 && !old.OtherBytes(&live) {
		return nil
	}
	if !live.Same(h.Last.After) {
		return conflict("it has changed since it was fixed: " + describeChange(h.Last.After, &live))
	}
	if err := j.bucket.Check(ctx, j.key, &live, old); err != nil {
		return err
	}
	first, err := j.bucket.FirstBytes(ctx, j.key, &live, digestBytes)
	if err != nil {
		return err
	}
	if old.OtherBytes(&live) || digest(first) != h.First.FirstBytes {
		return object.Refusal("it holds other bytes than the old values were for: mend it by hand")
	}
	return j.change(ctx, journal.Record{From: &live, To: old, FirstBytes: digest(first)})
}

func describeChange(then, now *object.State) string {
	if then.ETag != now.ETag {
		return "it has been replaced"
	}
	if differences, _ := object.Compare(then, now); len(differences) > 0 {
		return strings.Join(differences, "; ")
	}
	return "it has been written again"
}

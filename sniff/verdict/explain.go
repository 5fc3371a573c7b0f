package verdict

import (
	"bytes"

	"github.com/bulksniff/bulksniff/sniff"
	"github.com/bulksniff/bulksniff/sniff/internal/browser"
)

// An Explanation is a verdict with the steps that led to it. It shares no memory with the input.
type Explanation struct {
	Verdict Verdict
	// Resource is what the algorithm was given: the stored and the served headers, and the bytes with their
	// Content-Encoding undone.
	Resource sniff.Resource
	// Result is the algorithm's answer.
	Result sniff.Result
	// Engines has an entry for each modelled browser.
	Engines []EngineOutcome
}

// An EngineOutcome says what one engine does with an object, and why.
type EngineOutcome struct {
	Engine Engine
	// Runs says that it makes a document that can run script.
	Runs bool
	// Type is what it takes the object for, or "" if it sniffs and finds no document.
	Type string
	// Reason completes a sentence that starts with the engine's name.
	Reason string
}

// Explain is [Judge.Judge] with its reasons.
func (j *Judge) Explain(in Input) (Explanation, error) {
	o := newObject(j, in)
	defer o.release()
	if err := o.examine(); err != nil {
		return Explanation{}, err
	}
	e := Explanation{Verdict: o.verdict(), Resource: o.resource(o.header.Clone(), bytes.Clone(o.seen)), Result: o.computed()}
	for i, out := range o.outcomes {
		e.Engines = append(e.Engines, EngineOutcome{Engine(browser.Engine(i).String()), out.Runs, out.Type, out.Reason})
	}
	return e, nil
}

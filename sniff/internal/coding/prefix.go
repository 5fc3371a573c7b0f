package coding

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
)

const (
	// DefaultLimit is the length of the standard's resource header.
	DefaultLimit = 1445
	// MaxInput is as many stored bytes as are worth reading after [NeedsMore]: zstd yields nothing before the end of
	// its first block, which may hold 128 KiB.
	MaxInput = 132 << 10
	// MaxLayers is the deepest stack of codings that is undone.
	MaxLayers = 4
)

// A Status says why decoding stopped.
type Status uint8

// The reasons to stop.
const (
	// Complete: the bytes are the whole decoded body.
	Complete Status = iota
	// Filled: there are as many bytes as were asked for, and the body may go on.
	Filled
	// NeedsMore: the input ran out first, and more of it is stored.
	NeedsMore
	// NotEncoded: the bytes are not in the coding that was named.
	NotEncoded
	// Corrupt: they begin as that coding and then break, or the object ends too soon.
	Corrupt
	// Unsupported: the stack is deeper than [MaxLayers], or an inner layer yields too little for its size.
	Unsupported
)

// A Prefix is the start of a decoded body.
type Prefix struct {
	// Bytes holds what came out before decoding stopped. It is shared: do not change it.
	Bytes  []byte
	Status Status
}

// OK reports whether the stored bytes agree with their codings, as far as they were read.
func (p Prefix) OK() bool { return p.Status <= NeedsMore }

// A Body is the start of a stored object. It remembers what it has decoded, so that the rules and the browser models
// share the work. It is not safe for concurrent use.
type Body struct {
	Stored []byte
	// Whole says that Stored is all of the object.
	Whole bool
	// Limit bounds the decoded bytes. It is at least [DefaultLimit].
	Limit int

	seen []decoded
}

type decoded struct {
	list   []Coding
	prefix Prefix
}

// Decode undoes the codings of list, last first, and passes over [Unknown] ones. If that leaves none, it returns the
// stored bytes as Complete or Filled.
func (b *Body) Decode(list []Coding) Prefix {
	list = Known(list)
	if len(list) == 0 {
		if b.Whole {
			return Prefix{b.Stored, Complete}
		}
		return Prefix{b.Stored, Filled}
	}
	for _, d := range b.seen {
		if slices.Equal(d.list, list) {
			return d.prefix
		}
	}
	p := decodeStack(list, b.Stored, b.Whole, max(b.Limit, DefaultLimit))
	b.seen = append(b.seen, decoded{list, p})
	return p
}

func decodeStack(list []Coding, in []byte, whole bool, limit int) Prefix {
	if len(list) > MaxLayers {
		return Prefix{Status: Unsupported}
	}
	if len(list) == 1 {
		return decodeLayer(list[0], in, whole, limit)
	}
	last := len(list) - 1
	outer := decodeLayer(list[last], in, whole, max(limit, MaxInput))
	if outer.Status == NotEncoded {
		return outer
	}
	inner := decodeStack(list[:last], outer.Bytes, outer.Status == Complete, limit)
	switch {
	case inner.Status != NeedsMore:
	case outer.Status == Filled:
		inner.Status = Unsupported
	default:
		inner.Status = outer.Status
	}
	return inner
}

// A few bytes of brotli or zstd can ask for a window of megabytes. Decoding a prefix never waits for input, so more
// decoders than processors would add memory and no speed.
var turns = make(chan struct{}, runtime.GOMAXPROCS(0))

func decodeLayer(c Coding, in []byte, whole bool, limit int) Prefix {
	if len(in) == 0 && whole {
		return Prefix{Status: Complete}
	}
	turns <- struct{}{}
	defer func() { <-turns }()
	d := newDecoder(c, bytes.NewReader(in))
	defer d.release()

	out := bytes.NewBuffer(make([]byte, 0, DefaultLimit+bytes.MinRead))
	_, err := out.ReadFrom(io.LimitReader(d, int64(limit)))
	cutOff := errors.Is(err, io.ErrUnexpectedEOF)
	p := Prefix{Bytes: out.Bytes()}
	switch {
	case out.Len() == limit:
		p.Status = Filled
	case err == nil && c == Zstd && !whole: // another frame may follow
		p.Status = NeedsMore
	case err == nil, errors.Is(err, errIrregular) && out.Len() > 0:
		p.Status = Complete
	case cutOff && !whole:
		p.Status = NeedsMore
	case errors.Is(err, errSignature), !d.signed && out.Len() == 0:
		p.Status = NotEncoded
	case errors.Is(err, errIrregular):
		p.Status = Complete
	default:
		p.Status = Corrupt
	}
	return p
}

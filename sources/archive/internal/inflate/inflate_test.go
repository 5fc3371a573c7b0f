package inflate

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

// sample mixes noise, short matches and far ones.
func sample(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	var data []byte
	for len(data) < size {
		if len(data) > 0 && random.IntN(3) == 0 {
			from := len(data) - 1 - random.IntN(min(len(data), 40_000))
			data = append(data, data[from:min(len(data), from+random.IntN(300))]...)
		}
		for range random.IntN(20) {
			data = append(data, byte(random.ExpFloat64()*12))
		}
	}
	return data[:size]
}

func deflate(t testing.TB, data []byte, level int) []byte {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, level)
	if err == nil {
		_, err = w.Write(data)
	}
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func decode(r *Reader, src io.Reader, deflate64 bool) ([]byte, error) {
	r.Reset(src, deflate64)
	return io.ReadAll(io.LimitReader(r, 1<<20))
}

func TestRoundTrip(t *testing.T) {
	r := new(Reader)
	for _, size := range []int{0, 1, 100, 5000, 300_000} {
		for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, 1, 9} {
			data := sample(uint64(size), size)
			packed := deflate(t, data, level)
			for _, src := range []io.Reader{bytes.NewReader(packed), iotest.OneByteReader(bytes.NewReader(packed))} {
				if got, err := decode(r, src, false); err != nil || !bytes.Equal(got, data) {
					t.Errorf("%d bytes at level %d: got %d, %v", size, level, len(got), err)
				}
			}
		}
	}
}

func TestCutOffInputGivesNoWrongByte(t *testing.T) {
	r, data := new(Reader), sample(1, 2000)
	for _, level := range []int{flate.NoCompression, 9} {
		packed := deflate(t, data, level)
		for n := range packed {
			if got, err := decode(r, bytes.NewReader(packed[:n]), false); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(data, got) {
				t.Fatalf("level %d cut at %d: got %d bytes, %v", level, n, len(got), err)
			}
		}
	}
}

func TestDeflate64ReachesFurther(t *testing.T) {
	// A fixed block: "ab", a run that fills the window, and four of the longest matches from furthest back.
	var bits []byte
	number := func(value, n int) {
		for i := range n {
			bits = fmt.Append(bits, value>>i&1)
		}
	}
	number(0b011, 3)
	bits = fmt.Appendf(bits, "%08b%08b", 0x30+'a', 0x30+'b')
	want := []byte("ab")
	match := func(length, distance int) {
		bits = append(bits, "11000101"...)
		number(length-3, 16)
		if distance == 1 {
			bits = append(bits, "00000"...)
		} else {
			bits = append(bits, "11111"...)
			number(distance-49153, 14)
		}
		for range length {
			want = append(want, want[len(want)-distance])
		}
	}
	match(65534, 1)
	for range 4 {
		match(65538, 65536)
	}
	bits = append(bits, "0000000"...)
	packed := make([]byte, (len(bits)+7)/8)
	for i, bit := range bits {
		packed[i/8] |= (bit - '0') << (i % 8)
	}
	if got, err := decode(new(Reader), bytes.NewReader(packed), true); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes, %v; want %d", len(got), err, len(want))
	}
}

// Whatever compress/flate accepts must come out the same.
func FuzzInflate(f *testing.F) {
	for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, 9} {
		f.Add(deflate(f, sample(1, 30), level))
		f.Add(deflate(f, sample(2, 600), level))
	}
	r := new(Reader)
	f.Fuzz(func(t *testing.T, packed []byte) {
		_, _ = decode(r, bytes.NewReader(packed), true)
		got, err := decode(r, bytes.NewReader(packed), false)
		want, wantErr := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), 1<<20))
		if !bytes.HasPrefix(got, want) || wantErr == nil && (err != nil || len(got) != len(want)) {
			t.Errorf("got %d bytes, %v; want %d, %v", len(got), err, len(want), wantErr)
		}
	})
}

func BenchmarkFirstBytes(b *testing.B) {
	packed, head, src := deflate(b, sample(1, 100_000), 6), make([]byte, 1445), new(bytes.Reader)
	own, standard := new(Reader), flate.NewReader(src)
	for name, start := range map[string]func() io.Reader{
		"inflate":        func() io.Reader { own.Reset(src, false); return own },
		"compress-flate": func() io.Reader { _ = standard.(flate.Resetter).Reset(src, nil); return standard },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				src.Reset(packed)
				if _, err := io.ReadFull(start(), head); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

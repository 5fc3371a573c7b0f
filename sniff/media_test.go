package sniff_test

import (
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func checkMedia(t *testing.T, a sniff.Algorithm, essence string, cases map[string]bool) {
	t.Helper()
	for data, want := range cases {
		got := sniff.Sniffer{Algorithm: a, Context: sniff.ContextAudioVideo}.Sniff(served(data))
		if (got.Essence == essence) != want {
			t.Errorf("%s: %.60q (%d bytes) gives %q; want %s: %v", a, data, len(data), got.Essence, essence, want)
		}
	}
}

func TestMP4(t *testing.T) {
	for _, a := range bothEditions {
		checkMedia(t, a, "video/mp4", map[string]bool{
			"\x00\x00\x00\x08ftypmp4":               false, // step 3
			"\x00\x00\x00\x10ftypmp42":              false, // step 5
			"\xFF\xFF\xFF\xFCftypmp42":              false,
			"\x00\x00\x00\x0Bftypmp42":              false,
			"\x00\x00\x00\x0Cmoovmp42":              false, // step 6
			"\x00\x00\x00\x0Cftypmp42":              true,  // step 7
			"\x00\x00\x00\x00ftypmp42":              true,
			"\x00\x00\x00\x10ftypisommp42":          false, // step 8
			"\x00\x00\x00\x18ftypisom0000iso2mp41":  true,  // step 9
			"\x00\x00\x00\x14ftypisom0000iso2mp41":  false, // step 10
			"\x00\x00\x00\x18ftypisom0000.mp4avc1.": false,
		})
	}
}

func TestWebM(t *testing.T) {
	const ebml, docType = "\x1A\x45\xDF\xA3", "\x42\x82"
	checkMedia(t, sniff.WHATWG, "video/webm", map[string]bool{
		ebml[:3]: false,
		"\x1A\x45\xDF\xA4" + docType + "\x84webm.": false,
		ebml:                                             false,
		ebml + docType:                                   false, // step 6.1.2
		ebml + docType + "\x84webm":                      false, // step 6.1.5
		ebml + docType + "\x84webm.":                     true,
		ebml + docType + "\x40\x04webm.":                 true,
		ebml + docType + "\x001234567webm.":              true, // a vint is at most eight bytes
		ebml + docType + "\x86\x00\x00webm":              true, // padded
		ebml + docType + "\x88matroska":                  false,
		ebml + docType + "\x81x" + docType + "\x84webm.": true,
		ebml + spaces(33) + docType + "\x84webm.":        true,
		ebml + spaces(34) + docType + "\x84webm.":        false,
	})
}

func TestMP3WithoutID3(t *testing.T) {
	frames := func(header string, size int) string { return header + strings.Repeat("\x00", size-4) + header }
	const usual = "\xFF\xFB\x90\x00" // MPEG-1 layer III, 128 kbit/s, 44.1 kHz
	checkMedia(t, sniff.WHATWG, "audio/mpeg", map[string]bool{
		frames(usual, 417):               true,
		frames(usual, 418):               false,
		frames(usual, 417)[:420]:         false,
		frames(usual, 417)[:100]:         false,
		frames("\xFF\xFB\x92\x00", 418):  true,  // padded
		frames("\xFF\xFB\x94\x00", 384):  true,  // 48 kHz
		frames("\xFF\xFB\xEA\x00", 1441): true,  // the longest frame, and the reason for 1,445
		frames("\xFF\xEB\x90\x00", 208):  true,  // version 1 has the scale 72
		frames("\xFE\xFB\x90\x00", 417):  false, // no sync
		frames("\xFF\x1B\x90\x00", 417):  false,
		frames("\xFF\xF9\x90\x00", 417):  false, // layer 0
		frames("\xFF\xFD\x90\x00", 417):  false, // layer II
		frames("\xFF\xFB\xF0\x00", 417):  false, // bit rate 15
		frames("\xFF\xFB\x9C\x00", 417):  false, // sample rate 3
		frames("\xFF\xFB\x00\x00", 4):    false, // bit rate 0
	})
	for version, kilobits := range map[byte][]int{
		0xFB: {32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
		0xF3: {8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
	} {
		for i, rate := range kilobits {
			for j, frequency := range []int{44100, 48000, 32000} {
				header := string([]byte{0xFF, version, byte((i+1)<<4 | j<<2), 0})
				checkMedia(t, sniff.WHATWG, "audio/mpeg", map[string]bool{frames(header, rate*1000*144/frequency): true})
			}
		}
	}
}

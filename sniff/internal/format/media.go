package format

import "bytes"

var (
	mp4, m4a  = listed(".mp4"), listed(".m4a")
	quickTime = listed(".mov")
	heif      = listed(".heif")
	mp3, aac  = listed(".mp3"), listed(".aac")

	// brands are keyed by their first three letters.
	brands = map[string]*Format{
		"avi": listed(".avif"), "hei": listed(".heic"), "hev": listed(".heic"), "mif": heif, "msf": heif,
		"M4A": m4a, "M4B": m4a, "M4P": m4a, "F4A": m4a, "F4B": m4a, "qt\x20": quickTime,
		"3gp": listed(".3gp"), "3ge": listed(".3gp"), "3gg": listed(".3gp"), "3gs": listed(".3gp"),
		"3g2": listed(".3g2"), "crx": listed(".cr3"),
	}
)

var audioKinds = map[*Format]*Format{
	mp4: m4a, listed(".webm"): listed(".weba"), listed(".mkv"): listed(".mka"), listed(".asf"): listed(".wma"),
}

// AudioKind returns the type for sound alone of a container whose first bytes do not show if it has video, or nil.
func (f *Format) AudioKind() *Format { return audioKinds[f] }

// detectISOMedia knows MP4 and its relatives by their first box.
func detectISOMedia(b []byte) Detection {
	if len(b) < 8 {
		return Detection{}
	}
	switch string(b[4:8]) {
	case "ftyp":
		return certain(brandOf(b))
	case "styp", "moof", "sidx", "emsg", "prft":
		return certain(listed(".m4s"))
	case "moov", "mdat":
		return certain(quickTime)
	case "wide", "free", "skip", "pnot":
		return Detection{Format: quickTime}
	}
	return Detection{}
}

func brandOf(b []byte) *Format {
	if len(b) < 12 || brands[string(b[8:11])] == nil {
		return mp4
	}
	major := brands[string(b[8:11])]
	// HEIF's own brands leave the codec to the list of compatible ones.
	for at := 16; major == heif && at+4 <= len(b) && uint32(at) < be.Uint32(b); at += 4 {
		if f := brands[string(b[at:at+3])]; f.Is(heif) {
			major = f
		}
	}
	return major
}

func detectMatroska(b []byte) Detection {
	if bytes.Contains(b[:min(len(b), 64)], []byte("webm")) {
		return certain(listed(".webm"))
	}
	return certain(listed(".mkv"))
}

// detectOgg looks for each codec's first packet. All streams start before any data, so video is seen behind audio.
func detectOgg(b []byte) Detection {
	b = b[:min(len(b), 512)]
	for _, codec := range []struct{ packet, ext string }{
		{"\x80theora", ".ogv"}, {"\x01video\x00", ".ogv"}, {"OVP80", ".ogv"},
		{"\x01vorbis", ".oga"}, {"OpusHead", ".oga"}, {"\x7fFLAC", ".oga"}, {"Speex   ", ".oga"},
	} {
		if bytes.Contains(b, []byte(codec.packet)) {
			return certain(listed(codec.ext))
		}
	}
	return certain(listed(".ogx"))
}

// isTransportStream wants the sync byte of every packet in sight. Camcorders put four bytes of time before each.
func isTransportStream(b []byte) bool {
	b = b[:min(len(b), headerSize)]
	synced := func(start, step int) bool {
		for at := start; at < len(b); at += step {
			if b[at] != 0x47 {
				return false
			}
		}
		return len(b) >= 2*step
	}
	return synced(0, 188) || synced(4, 192)
}

var alsoTagged = []*Format{aac, listed(".flac"), listed(".ac3")}

// id3Length returns the length of the ID3v2 tag that starts b, or 0.
func id3Length(b []byte) int {
	if len(b) < 10 || !hasAt(b, 0, "ID3") || b[3] < 2 || b[3] > 4 || (b[6]|b[7]|b[8]|b[9])&0x80 != 0 {
		return 0
	}
	return 10 + (int(b[6])<<21 | int(b[7])<<14 | int(b[8])<<7 | int(b[9]))
}

// detectID3 looks behind the tag, which other formats than MP3 have too.
func detectID3(b []byte) Detection {
	n := id3Length(b)
	if n == 0 {
		return Detection{}
	}
	return detectTagged(b[min(n, len(b)):])
}

func detectTagged(b []byte) Detection {
	b = bytes.TrimLeft(b, "\x00")
	if hasAt(b, 0, "fLaC") {
		return certain(listed(".flac"))
	}
	if f, _ := audioFrame(b); f != nil {
		return certain(f)
	}
	return Detection{Format: mp3, Certainty: Likely, also: alsoTagged}
}

// detectAudioFrames is sure only when a second frame follows the first.
func detectAudioFrames(b []byte) Detection {
	f, length := audioFrame(b)
	if next, _ := audioFrame(b[min(length, len(b)):]); f != nil && length > 0 && next == f {
		return certain(f)
	}
	return Detection{Format: f}
}

// audioFrame reads the header of an ADTS or MPEG audio frame. The length is 0 unless it is ADTS or layer III.
func audioFrame(b []byte) (f *Format, length int) {
	if len(b) < 6 || b[0] != 0xff || b[1]&0xe0 != 0xe0 {
		return nil, 0
	}
	if b[1]&0xf6 == 0xf0 {
		return aac, int(b[3]&3)<<11 | int(b[4])<<3 | int(b[5]>>5)
	}
	version, layer, bitrate, rate := b[1]>>3&3, b[1]>>1&3, b[2]>>4, b[2]>>2&3
	switch {
	case version == 1 || layer == 0 || bitrate == 15 || rate == 3:
		return nil, 0
	case layer != 1:
		return mp3, 0
	}
	hertz, padding := []int{44100, 48000, 32000}[rate], int(b[2]>>1&1)
	if version == 3 {
		kbits := []int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}[bitrate]
		return mp3, 144000*kbits/hertz + padding
	}
	kbits := []int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}[bitrate]
	return mp3, 72000*kbits/(hertz/int(4-version)) + padding
}

package cli

import (
	"io"
	"os"

	"golang.org/x/term"
)

// terminalWidth returns the number of columns of w, and whether it is a terminal at all.
func terminalWidth(w io.Writer) (int, bool) {
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return 0, false
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width, true
	}
	return 80, true
}

func isTerminal(w io.Writer) bool {
	_, ok := terminalWidth(w)
	return ok
}

func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

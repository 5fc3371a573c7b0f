package ascii

import "testing"

func TestOnlyASCIIFolds(t *testing.T) {
	if got := Lower("Text/HTML É\u212a\xff"); got != "text/html É\u212a\xff" {
		t.Errorf("Lower gave %q", got)
	}
	for text, want := range map[string]bool{"SandBox": true, "ſandbox": false, "sandbo": false, "sandboxes": false} {
		if got := EqualFold(text, "sandbox"); got != want {
			t.Errorf("EqualFold(%q, sandbox) = %v", text, got)
		}
	}
}

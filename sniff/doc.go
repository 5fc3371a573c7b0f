// Package sniff computes the MIME type of a resource from its label and its first bytes, as each of the published
// sniffing algorithms does, and says which step decided.
//
// The zero [Sniffer] follows the WHATWG MIME Sniffing Standard (https://mimesniff.spec.whatwg.org/) for a resource that
// is opened as a page. Unlike [net/http.DetectContentType], it takes the Content-Type and X-Content-Type-Options
// headers into account.
//
// Each algorithm follows its own text, faults included, and its steps are numbered as they are there. Nothing depends
// on the host. What real browsers do, and what the bytes really are, is the business of package verdict.
package sniff

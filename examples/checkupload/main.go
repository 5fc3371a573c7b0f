// Checkupload decides whether to accept one upload, as a web handler would before it stores the file.
//
//	go run ./examples/checkupload avatar.svg image/svg+xml < examples/samples/uploads/avatar.svg
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/bulksniff/bulksniff/sniff"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: checkupload NAME CONTENT-TYPE < FILE")
	}
	judge, err := verdict.New(verdict.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := check(judge, os.Args[1], os.Args[2], bufio.NewReader(os.Stdin)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("accepted")
}

// check only peeks, so the caller can go on to store all of body.
func check(judge *verdict.Judge, name, contentType string, body *bufio.Reader) error {
	head, err := body.Peek(sniff.HeaderSize)
	size := int64(-1)
	if errors.Is(err, io.EOF) {
		size = int64(len(head))
	} else if err != nil {
		return err
	}
	v, err := judge.Judge(verdict.Input{Name: name, Header: http.Header{"Content-Type": {contentType}}, Head: head, Size: size})
	if err != nil {
		return err
	}
	if v.Dangerous || v.Mislabeled {
		return fmt.Errorf("refused (%s): %s", v.Findings[0].Rule, v.Findings[0].Message)
	}
	return nil
}

// Bulksniff finds mislabeled and dangerous objects in S3 buckets, directories and archives.
package main

import (
	"os"

	"github.com/bulksniff/bulksniff/internal/cli"
)

func main() { os.Exit(cli.Main()) }

package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/bulksniff/bulksniff/internal/awsconf"
	"github.com/bulksniff/bulksniff/sources/s3"
)

// s3Flags say how to reach a store. They are named as in the AWS CLI.
type s3Flags struct {
	endpointURL     string
	region          string
	profile         string
	addressingStyle string
	noSignRequest   bool
	requestPayer    requestPayer
}

func (f *s3Flags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.endpointURL, "endpoint-url", "", "`URL` of an S3-compatible store")
	flags.StringVar(&f.region, "region", "", "AWS `region` to ask first")
	flags.StringVar(&f.profile, "profile", "", "`name` of a profile in the shared AWS files")
	flags.StringVar(&f.addressingStyle, "addressing-style", "", "`style` of bucket address: path or virtual (default: path on a custom endpoint)")
	flags.BoolVar(&f.noSignRequest, "no-sign-request", false, "send no credentials, for a public bucket")
	flags.Var(&f.requestPayer, "request-payer", "give `requester` to accept the charges of a Requester Pays bucket")
}

func (f *s3Flags) settings() awsconf.Settings {
	return awsconf.Settings{
		EndpointURL:     f.endpointURL,
		Region:          f.region,
		Profile:         f.profile,
		AddressingStyle: f.addressingStyle,
		NoSignRequest:   f.noSignRequest,
		RequestPayer:    bool(f.requestPayer),
	}
}

// config leaves the pace, and the choice of objects, to the caller.
func (f *s3Flags) config() s3.Config {
	return s3.Config{
		EndpointURL:     f.endpointURL,
		Region:          f.region,
		Profile:         f.profile,
		AddressingStyle: f.addressingStyle,
		NoSignRequest:   f.noSignRequest,
		RequestPayer:    bool(f.requestPayer),
	}
}

type requestPayer bool

func (p *requestPayer) Set(value string) error {
	if value != "requester" && value != "" {
		return errors.New("write --request-payer requester")
	}
	*p = value != ""
	return nil
}

func (p *requestPayer) String() string {
	if *p {
		return "requester"
	}
	return ""
}

func (*requestPayer) Type() string { return "string" }

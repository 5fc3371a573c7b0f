package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/bulksniff/bulksniff/internal/awsconf"
	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/s3"
)

func (s *sourceSet) s3Client(ctx context.Context) (*s3.Client, error) {
	if s.client != nil {
		return s.client, nil
	}
	client, err := s3.NewClient(ctx, s.s3Config)
	if err != nil {
		return nil, err
	}
	s.client, s.closers = client, append(s.closers, client)
	s.whereabouts += client.Endpoint() + "\n" // a profile may have chosen it
	keepHeapFloor()
	return client, nil
}

// endpointSetting stands for the store before there is a client. The state keeps only its hash.
func (s *sourceSet) endpointSetting() string {
	return cmp.Or(s.s3Config.EndpointURL, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")) + "\n"
}

func (s *sourceSet) openS3(ctx context.Context, url string) error {
	_, key, err := awsconf.ParseURL(url)
	if err != nil {
		return err
	}
	client, err := s.s3Client(ctx)
	if err != nil {
		return err
	}
	source, err := client.Source(ctx, url)
	if err != nil {
		return err
	}
	if key != "" && !strings.HasSuffix(key, "/") && !s.s3Config.Versions {
		if opened, err := s.openS3Archive(ctx, url, source, key); opened || err != nil {
			return err
		}
	}
	s.add(url, source)
	return nil
}

// openS3Archive adds the members of the object that url names, if it is an archive, and any folder of the same name.
func (s *sourceSet) openS3Archive(ctx context.Context, url string, source *s3.Source, key string) (bool, error) {
	named, found, err := firstObject(ctx, source, sources.Range{Through: key})
	if !found {
		return false, err
	}
	if opened, err := s.openArchive(ctx, url, named); !opened {
		return false, err
	}
	if _, found, err := firstObject(ctx, source, sources.Range{After: key}); !found {
		return true, err
	}
	return true, s.openS3(ctx, url+"/")
}

func firstObject(ctx context.Context, source sources.Source, r sources.Range) (sources.Object, bool, error) {
	for obj, err := range source.Objects(ctx, r) {
		return obj, err == nil, err
	}
	return sources.Object{}, false, nil
}

package awsconf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const scheme = "s3://"

// Old buckets, and those of other stores, may have capitals and underscores. Ceph puts a tenant before a colon.
var validBucket = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._:-]{0,254}$`).MatchString

// IsURL reports whether s begins with s3://.
func IsURL(s string) bool {
	return len(s) >= len(scheme) && strings.EqualFold(s[:len(scheme)], scheme)
}

// ParseURL splits s3://bucket/key. As in the AWS CLI, the key is neither unescaped nor cleaned. It may be empty.
func ParseURL(s string) (bucket, key string, err error) {
	if !IsURL(s) {
		return "", "", fmt.Errorf("%q is not an S3 URL: write s3://bucket/prefix", s)
	}
	bucket, key, _ = strings.Cut(s[len(scheme):], "/")
	if strings.Contains(bucket, "@") || strings.Contains(bucket, ":") && strings.Contains(key, "@") {
		return "", "", errors.New("an S3 URL cannot hold credentials: give them in the AWS_* variables or by --profile")
	}
	return bucket, key, CheckBucket(bucket)
}

// CheckBucket refuses what cannot be a bucket's name.
func CheckBucket(bucket string) error {
	if strings.HasPrefix(bucket, "arn:") {
		return errors.New("an ARN cannot stand for a bucket here: use the bucket's name, or the access point's alias")
	}
	if !validBucket(bucket) {
		return fmt.Errorf("%q is not a bucket's name: write s3://bucket/prefix", bucket)
	}
	return nil
}

// URL is the inverse of [ParseURL].
func URL(bucket, key string) string { return scheme + bucket + "/" + key }

// EscapeKey percent-encodes all of key but slashes and unreserved characters, as a signed path and a copy source need.
func EscapeKey(key string) string {
	const digits = "0123456789ABCDEF"
	plain := 0
	for plain < len(key) && unreserved(key[plain]) {
		plain++
	}
	if plain == len(key) {
		return key
	}
	escaped := append(make([]byte, 0, 2*len(key)), key[:plain]...)
	for _, c := range []byte(key[plain:]) {
		if unreserved(c) {
			escaped = append(escaped, c)
		} else {
			escaped = append(escaped, '%', digits[c>>4], digits[c&15])
		}
	}
	return string(escaped)
}

func unreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || '-' <= c && c <= '9' || 'A' <= c && c <= 'Z' || c == '_' || c == '~' // "-./" precede the digits
}

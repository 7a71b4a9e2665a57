// Package s3 keeps checkpoints in Amazon S3, or in a compatible store that has conditional writes.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
)

// A Bucket is an engine.Bucket.
type Bucket struct {
	name    string
	objects *blob.Bucket
}

// Open takes an address such as s3://bucket/jobs/means?region=eu-west-1. For another store, add
// endpoint=URL and use_path_style=true. Credentials come from where AWS's tools look, such as
// AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
func Open(ctx context.Context, address string) (*Bucket, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != s3blob.Scheme || parsed.Host == "" || parsed.User != nil {
		return nil, errors.New("write an S3 address as s3://bucket/folder, and give its credentials in the environment")
	}
	objects, err := new(s3blob.URLOpener).OpenBucketURL(ctx, parsed)
	if err != nil {
		return nil, fmt.Errorf("cannot open s3://%s: %w", parsed.Host, err)
	}
	if folder := strings.Trim(parsed.Path, "/"); folder != "" {
		objects = blob.PrefixedBucket(objects, folder+"/")
	}
	return &Bucket{"s3://" + parsed.Host + parsed.Path, objects}, nil
}

// String returns the address, without its settings.
func (b *Bucket) String() string { return b.name }

// Read implements engine.Bucket.
func (b *Bucket) Read(ctx context.Context, name string) ([]byte, error) {
	data, err := b.objects.ReadAll(ctx, name)
	return data, translate(err)
}

// Create implements engine.Bucket.
func (b *Bucket) Create(ctx context.Context, name string, data []byte) error {
	return translate(b.objects.WriteAll(ctx, name, data, &blob.WriterOptions{IfNotExist: true, ContentType: "application/octet-stream"}))
}

// List implements engine.Bucket.
func (b *Bucket) List(ctx context.Context, prefix string) (names []string, err error) {
	for objects := b.objects.List(&blob.ListOptions{Prefix: prefix}); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		names = append(names, object.Key)
	}
}

// Delete implements engine.Bucket.
func (b *Bucket) Delete(ctx context.Context, name string) error {
	if err := b.objects.Delete(ctx, name); gcerrors.Code(err) != gcerrors.NotFound {
		return err
	}
	return nil
}

// Close frees the connections.
func (b *Bucket) Close() error { return b.objects.Close() }

func translate(err error) error {
	switch gcerrors.Code(err) {
	case gcerrors.NotFound:
		return fs.ErrNotExist
	case gcerrors.FailedPrecondition:
		return fs.ErrExist
	default:
		return err
	}
}

// Package s3 keeps checkpoints in Amazon S3, or in a compatible store that has conditional writes.
//
// [Open] gives a [Bucket] for engine.CheckpointTo or engine.InspectBucket. Its methods are for the engine to call.
package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
)

// listPage is the most names that S3 gives in one answer.
const listPage = 1000

// A Bucket is an engine.Bucket. Its methods wait out a passing fault of the store, such as an overload, a broken
// connection or a stalled request, for as long as their context lasts.
type Bucket struct {
	name     string
	bucket   string
	objects  *blob.Bucket
	patience *patience
}

// Open takes an address such as s3://bucket/jobs/means?region=eu-west-1. For another store, add
// endpoint=URL and use_path_style=true. Credentials come from where AWS's tools look, such as
// AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
func Open(ctx context.Context, address string) (*Bucket, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != s3blob.Scheme || parsed.Host == "" || parsed.User != nil {
		return nil, errors.New("write an S3 address as s3://bucket/folder, and give its credentials in the environment")
	}
	objects, err := openQuietly(ctx, parsed)
	if err != nil {
		return nil, fmt.Errorf("cannot open s3://%s: %w", parsed.Host, err)
	}
	if folder := strings.Trim(parsed.Path, "/"); folder != "" {
		objects = blob.PrefixedBucket(objects, folder+"/")
	}
	name := "s3://" + parsed.Host + parsed.Path
	return &Bucket{name: name, bucket: parsed.Host, objects: objects, patience: &patience{store: name}}, nil
}

// openQuietly turns off the client's own retries, which give up too soon and hide that a write was sent twice.
func openQuietly(ctx context.Context, address *url.URL) (*blob.Bucket, error) {
	var opener s3blob.URLOpener
	retrying, err := opener.OpenBucketURL(ctx, address)
	if err != nil {
		return nil, err
	}
	var client *awss3.Client
	retrying.As(&client)
	if err := retrying.Close(); err != nil {
		return nil, err
	}
	options := client.Options()
	options.Retryer = aws.NopRetryer{}
	options.RetryMaxAttempts = 0
	options.Logger = logging.Nop{} // It would write to standard error, and not to the run's log.
	return s3blob.OpenBucket(ctx, awss3.New(options), address.Host, &opener.Options)
}

// String returns the address, without its settings.
func (b *Bucket) String() string { return b.name }

// Read implements engine.Bucket.
func (b *Bucket) Read(ctx context.Context, name string) (data []byte, err error) {
	err = b.patience.try(ctx, func(ctx context.Context, expect func(int64)) error {
		reader, err := b.objects.NewReader(ctx, name, nil)
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }()
		expect(reader.Size())
		data, err = io.ReadAll(reader)
		if err != nil {
			return fmt.Errorf("%w: %w", io.ErrUnexpectedEOF, err)
		}
		return nil
	})
	if err != nil {
		return nil, b.translate(err)
	}
	return data, nil
}

// Create implements engine.Bucket.
func (b *Bucket) Create(ctx context.Context, name string, data []byte) error {
	attempts := 0
	err := b.translate(b.patience.try(ctx, func(ctx context.Context, expect func(int64)) error {
		attempts++
		expect(int64(len(data)))
		return b.objects.Upload(ctx, name, bytes.NewReader(data), &blob.WriterOptions{IfNotExist: true, ContentType: "application/octet-stream"})
	}))
	if attempts == 1 || !errors.Is(err, fs.ErrExist) {
		return err
	}
	// An earlier attempt may have stored it, and lost the answer.
	stored, err := b.Read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.Equal(stored, data) {
		return fs.ErrExist
	}
	return err
}

// List implements engine.Bucket.
func (b *Bucket) List(ctx context.Context, prefix string) (names []string, err error) {
	for token := blob.FirstPageToken; len(token) > 0 && err == nil; {
		err = b.patience.try(ctx, func(ctx context.Context, _ func(int64)) error {
			page, next, err := b.objects.ListPage(ctx, token, listPage, &blob.ListOptions{Prefix: prefix})
			if err != nil {
				return err
			}
			for _, object := range page {
				names = append(names, object.Key)
			}
			token = next
			return nil
		})
	}
	if statusOf(err) == http.StatusNotFound {
		return nil, b.missing()
	}
	return names, err
}

// Delete implements engine.Bucket.
func (b *Bucket) Delete(ctx context.Context, name string) error {
	err := b.translate(b.patience.try(ctx, func(ctx context.Context, _ func(int64)) error {
		return b.objects.Delete(ctx, name)
	}))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Close frees the connections.
func (b *Bucket) Close() error { return b.objects.Close() }

func (b *Bucket) missing() error {
	return fmt.Errorf("the bucket %q does not exist; create it, or correct the address", b.bucket)
}

func (b *Bucket) translate(err error) error {
	switch {
	case codeOf(err) == "NoSuchBucket":
		return b.missing()
	case gcerrors.Code(err) == gcerrors.NotFound:
		return fs.ErrNotExist
	case gcerrors.Code(err) == gcerrors.FailedPrecondition:
		return fs.ErrExist
	default:
		return err
	}
}

// Package registry reads and writes policy bundles in an OCI registry, with Docker's credentials.
// A bundle is one gzipped layer, which is also what OPA reads from a registry.
package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"
)

const (
	scheme = "oci://"
	// patience bounds a transfer whose caller has set no shorter limit.
	patience = 2 * time.Minute
)

// Fetch returns the bundle at oci://HOST/REPOSITORY:TAG or oci://HOST/REPOSITORY@DIGEST. It verifies every digest.
func Fetch(ctx context.Context, reference string, limit int64) (bundle []byte, err error) {
	err = withRepository(ctx, reference, func(ctx context.Context, repository *remote.Repository) error {
		_, text, err := oras.FetchBytes(ctx, repository, repository.Reference.ReferenceOrDefault(), oras.DefaultFetchBytesOptions)
		if err != nil {
			return err
		}
		var manifest oci.Manifest
		if err := json.Unmarshal(text, &manifest); err != nil {
			return fmt.Errorf("its manifest is not valid: %w", err)
		}
		layers := slices.DeleteFunc(manifest.Layers, func(layer oci.Descriptor) bool { return layer.MediaType != oci.MediaTypeImageLayerGzip })
		switch {
		case len(layers) != 1:
			return fmt.Errorf("it has %d layers of the type %s, and a bundle has one; publish it with: kubectl openstack policy push", len(layers), oci.MediaTypeImageLayerGzip)
		case layers[0].Size > limit:
			return fmt.Errorf("it is larger than the limit of %d MiB; check that it is a policy bundle and not an image", limit>>20)
		}
		bundle, err = content.FetchAll(ctx, repository, layers[0])
		return err
	})
	return bundle, err
}

// Push stores a bundle under the reference's tag, and returns a reference that pins it by its digest.
// The same bundle always has the same digest.
func Push(ctx context.Context, reference string, bundle []byte) (pinned string, err error) {
	err = withRepository(ctx, reference, func(ctx context.Context, repository *remote.Repository) error {
		if _, err := repository.Reference.Digest(); err == nil {
			return errors.New("the digest comes from the bundle, so give a tag in its place, such as :v1")
		}
		layer, err := oras.PushBytes(ctx, repository, oci.MediaTypeImageLayerGzip, bundle)
		if err != nil {
			return err
		}
		layer.Annotations = map[string]string{oci.AnnotationTitle: "bundle.tar.gz"}
		manifest, err := oras.PackManifest(ctx, repository, oras.PackManifestVersion1_0, oci.MediaTypeImageConfig, oras.PackManifestOptions{
			Layers: []oci.Descriptor{layer}, ManifestAnnotations: map[string]string{oci.AnnotationCreated: time.Unix(0, 0).UTC().Format(time.RFC3339)},
		})
		if err != nil {
			return err
		}
		pinned = fmt.Sprintf("%s%s/%s@%s", scheme, repository.Reference.Registry, repository.Reference.Repository, manifest.Digest)
		return repository.Tag(ctx, manifest, repository.Reference.ReferenceOrDefault())
	})
	return pinned, err
}

// withRepository uses HTTPS. As in Docker, only a registry on this machine may answer without it.
func withRepository(ctx context.Context, reference string, use func(context.Context, *remote.Repository) error) error {
	name, hasScheme := strings.CutPrefix(reference, scheme)
	repository, err := remote.NewRepository(name)
	if !hasScheme || err != nil {
		return fmt.Errorf("%w; write oci://HOST/REPOSITORY:TAG or oci://HOST/REPOSITORY@sha256:DIGEST", cmp.Or(err, errdef.ErrInvalidReference))
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return fmt.Errorf("cannot read Docker's credentials: %w; correct the file, or point $DOCKER_CONFIG at another folder", err)
	}
	repository.Client = &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = use(ctx, repository); errors.Is(err, http.ErrSchemeMismatch) && isLoopback(repository.Reference.Registry) {
		repository.PlainHTTP = true
		err = use(ctx, repository)
	}
	return explain(err, repository.Reference.Registry)
}

func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func explain(err error, host string) error {
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound), answered && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden):
		return fmt.Errorf("the registry refuses access (%w); log in with: docker login %s", err, host)
	case errors.Is(err, errdef.ErrNotFound):
		return errors.New("the registry does not have it; check the repository, and the tag or digest")
	case unreachable:
		return fmt.Errorf("cannot reach the registry: %w; check the host, and set $SSL_CERT_FILE if it has a private certificate authority", err)
	}
	return err
}

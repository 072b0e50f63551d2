package kube

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// Sample returns the first page of a list, and so cannot show that an object is missing. An empty namespace means all.
func (c *Client) Sample(ctx context.Context, resource Resource, namespace string, query url.Values, most int) ([]json.RawMessage, error) {
	request, err := c.request(ctx, http.MethodGet, resource, namespace)
	if err != nil {
		return nil, err
	}
	for name := range query {
		request.Param(name, query.Get(name))
	}
	request.Param("limit", strconv.Itoa(most))
	body, err := request.send(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := httpapi.Fields(body)
	if err != nil {
		return nil, request.badReply(err)
	}
	return httpapi.Objects(fields["items"])
}

// Tail names the end of a container's log.
type Tail struct {
	Namespace, Pod, Container string
	// Previous asks for the run that has ended. Since does not limit that one.
	Previous     bool
	Since        time.Duration
	Lines, Bytes int
}

// Tail returns at most tail.Bytes, with the time before each line.
func (c *Client) Tail(ctx context.Context, tail Tail) ([]byte, error) {
	request, err := c.request(ctx, http.MethodGet, Resource{Version: "v1", Name: "pods"}, tail.Namespace, tail.Pod, "log")
	if err != nil {
		return nil, err
	}
	request.Param("container", tail.Container).Param("timestamps", "true").
		Param("tailLines", strconv.Itoa(tail.Lines)).Param("limitBytes", strconv.Itoa(tail.Bytes))
	if tail.Previous {
		request.Param("previous", "true")
	} else {
		request.Param("sinceSeconds", strconv.Itoa(int(tail.Since.Seconds())))
	}
	text, err := request.send(ctx)
	return text[:min(len(text), tail.Bytes)], err
}

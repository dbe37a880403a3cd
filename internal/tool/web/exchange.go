package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const (
	maxRedirects = 5
	// maxBody counts bytes after decompression.
	maxBody = 5 << 20
	// patience is for each server in turn. The time that a user takes to approve one is not counted.
	patience = 30 * time.Second
)

// An exchange is a request that is ready to be sent.
type exchange struct {
	tool    string
	request *http.Request
	// host is where the request goes first.
	host string
}

// A reply is the last response of an exchange.
type reply struct {
	status, contentType string
	failed              bool
	url                 *url.URL
	body                []byte
	cut                 bool
}

func newExchange(tool, method, address string, body io.Reader) (exchange, error) {
	request, err := http.NewRequest(method, address, body)
	if err != nil {
		return exchange{}, err
	}
	request.Header.Set("User-Agent", "belay")
	host, err := hostOf(request.URL)
	return exchange{tool, request, host}, err
}

// send performs an exchange whose first host the gate has allowed.
func (o Options) send(ctx context.Context, e exchange) (reply, error) {
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no whole answer came in %s", patience)) })
	defer timer.Stop()
	allowed := []string{e.host}
	client := http.Client{Transport: guard{o}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("stopped after %d redirects", maxRedirects)
		}
		timer.Stop()
		defer timer.Reset(patience)
		next.Header.Del("Referer")
		host, err := hostOf(next.URL)
		if err != nil || slices.Contains(allowed, host) {
			return err
		}
		allowed = append(allowed, host)
		return o.Authorize(ctx, e.tool, host)
	}}
	response, err := client.Do(e.request.WithContext(limited))
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return reply{}, errors.Join(fmt.Errorf("the answer of %s broke off", response.Request.URL.Host), err)
	}
	return reply{
		status: response.Status, contentType: response.Header.Get("Content-Type"), failed: response.StatusCode >= http.StatusBadRequest,
		url: response.Request.URL, body: body[:min(len(body), maxBody)], cut: len(body) > maxBody,
	}, nil
}

package wire

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"belay/internal/model"
)

const maxErrorBody = 64 << 10

// A Middleware stands between an SDK and the network. Both SDKs take this type.
type Middleware = func(*http.Request, func(*http.Request) (*http.Response, error)) (*http.Response, error)

// Post has an SDK send one request, without retries. The middleware supplies the body.
type Post func(ctx context.Context, middleware Middleware) (*http.Response, error)

// OpenAI posts to a path below the endpoint with the OpenAI SDK.
func OpenAI(endpoint model.Endpoint, path string) Post {
	sdk := openai.Client{Options: OpenAIOptions(endpoint)}
	return func(ctx context.Context, middleware Middleware) (res *http.Response, err error) {
		err = sdk.Post(ctx, path, nil, &res, option.WithMiddleware(middleware))
		return res, err
	}
}

// OpenAIOptions stand in for the SDK's constructor, which would read keys from
// the environment and link every service.
func OpenAIOptions(endpoint model.Endpoint) []option.RequestOption {
	options := []option.RequestOption{
		option.WithBaseURL(endpoint.BaseURL),
		option.WithHTTPClient(Client(endpoint)),
		option.WithMaxRetries(0),
	}
	switch {
	case endpoint.APIKey == "":
	case endpoint.Info.Provider == "azure":
		options = append(options, option.WithHeader("Api-Key", endpoint.APIKey))
	default:
		options = append(options, option.WithAPIKey(endpoint.APIKey))
	}
	return options
}

// Client returns the endpoint's client, made to follow no redirect: one could
// take the key and the conversation to another host.
func Client(endpoint model.Endpoint) *http.Client {
	client := *cmp.Or(endpoint.Client, &http.Client{})
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client
}

// carry returns the middleware that sends body without copying it first, and
// turns a refusal into a [*model.Error].
func carry(endpoint model.Endpoint, body *Body) Middleware {
	return func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		req.Body, req.ContentLength = body.open(), body.size()
		req.GetBody = func() (io.ReadCloser, error) { return body.open(), nil }
		if base, err := url.Parse(endpoint.BaseURL); err == nil {
			req.URL.RawQuery = base.RawQuery // such as Azure's api-version, which the SDKs drop
		}
		setHeaders(req.Header, endpoint.Headers)

		res, err := next(req)
		if err != nil || res.StatusCode < http.StatusMultipleChoices {
			return res, err
		}
		defer res.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // the status says enough without it
		return nil, refusal(res.StatusCode, res.Header, text)
	}
}

func setHeaders(header http.Header, configured map[string]string) {
	// These describe the user's machine, which is none of the server's business.
	maps.DeleteFunc(header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Stainless-") })
	header.Set("User-Agent", "belay")
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "text/event-stream, application/json")
	// This is not sent. It lets net/http dial again when the server had closed a
	// kept connection before answering, as llama.cpp does after each stream.
	header["Idempotency-Key"] = nil
	for name, value := range configured {
		if betas := header.Get(name); betas != "" && strings.EqualFold(name, "Anthropic-Beta") {
			value = betas + "," + value
		}
		header.Set(name, value)
	}
}

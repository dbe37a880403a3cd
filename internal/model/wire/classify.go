package wire

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"belay/internal/model"
)

// StreamError classifies an error that came after status 200.
func StreamError(data []byte) error { return refusal(0, nil, data) }

// A complaint is a provider's error, whatever shape it came in.
type complaint struct {
	fields  gjson.Result
	message string
	// text is the codes and the message, in lower case.
	text   string
	status int
}

func refusal(status int, header http.Header, body []byte) *model.Error {
	c := readComplaint(status, body)
	err := &model.Error{Failure: c.failure(), Status: status, Detail: c.message}
	switch retry := header.Get("X-Should-Retry"); {
	case status/100 == 3:
		err.Failure, err.Detail = model.NotFound, "the server redirects to "+header.Get("Location")+"; check the base URL"
	case retry == "true" && err.Failure == model.Invalid:
		err.Failure = model.Transient
	case retry == "false" && err.Failure == model.Transient:
		err.Failure = model.Invalid
	}
	switch err.Failure {
	case model.Transient:
		err.RetryAfter = cmp.Or(headerDelay(header), c.delay())
	case model.Overflow:
		err.Window = c.window()
	}
	return err
}

func readComplaint(status int, body []byte) complaint {
	c := complaint{status: status, message: string(body)}
	if json.Valid(body) {
		c.fields = gjson.ParseBytes(body)
		// Gemini wraps the error in an array; Mistral does not wrap it at all.
		for _, wrapper := range []string{"0", "response", "error"} {
			if inner := c.fields.Get(wrapper); inner.IsObject() {
				c.fields = inner
			}
		}
		c.message = cmp.Or(c.field("message"), c.field("error"), c.field("detail"), c.message)
	}
	if upstream := c.field("metadata.raw"); upstream != "" { // OpenRouter's own message says nothing
		c.message += ": " + upstream
	}
	if code := int(cmp.Or(c.fields.Get("status_code").Int(), c.fields.Get("code").Int())); status == 0 && code >= 400 && code < 600 {
		c.status = code
	}
	c.text = strings.ToLower(strings.Join([]string{c.field("code"), c.field("type"), c.field("details"), c.message}, " "))
	return c
}

func (c complaint) field(path string) string { return c.fields.Get(path).String() }

func (c complaint) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(c.text, phrase) })
}

// failure goes by what is said before the status: an overflow can come as a
// 429, a bad key as a 400, and a lack of tools as a 404 or a 500.
func (c complaint) failure() model.Failure {
	switch {
	case c.status == http.StatusRequestEntityTooLarge || c.overflows():
		return model.Overflow
	case c.status == http.StatusPaymentRequired || c.says("insufficient_quota", "credit_balance_exhausted",
		"spend_limit", "billing_error", "credit balance is too low", "specified api usage limits", "perday", "limit: 0"):
		return model.Quota
	case c.status == http.StatusUnauthorized || c.status == http.StatusForbidden || c.says("api_key_invalid",
		"invalid_api_key", "api key not valid", "incorrect api key", "authentication_error", "permission_error"):
		return model.Auth
	case c.says("does not support tools", "--jinja", "--enable-auto-tool-choice", "--tool-call-parser",
		"support tool use", "tools are not supported", "tools is not supported", "tool calling is not supported"):
		return model.NoTools
	case c.says("image input"):
		return model.BadImage
	case c.status == http.StatusNotFound || c.says("model_not_found", "not_found_error", "unexpected endpoint"):
		return model.NotFound
	case c.passes():
		return model.Transient
	case c.says("encrypted_content", "encrypted content", "signature", "reasoning_content", "reasoning_details",
		"`thinking`", "thinking block", "type 'reasoning'", "'reasoning' item", "id 'rs_"):
		return model.BadReasoning
	case c.says("image", "multimodal"):
		return model.BadImage
	}
	return model.Invalid
}

func (c complaint) overflows() bool {
	return c.says("context_length_exceeded", "exceed_context_size_error", "request_too_large", "prompt is too long",
		"prompt too long", "maximum context length", "maximum prompt length", "reduce the length",
		"greater than the context length", "exceeds the context window", "exceed context limit",
		"request too large for") || // the last: larger than a minute's allowance, so waiting cannot help
		c.says("input token count") && c.says("exceeds the maximum")
}

// passes reports whether the same request may succeed later.
func (c complaint) passes() bool {
	switch {
	case c.says("tool_use_failed"): // Groq refused what the model wrote, not the request
		return true
	case c.status == 0:
		return !c.says("invalid_")
	}
	return c.status >= 500 || slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, c.status)
}

var windowPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:context length (?:is|of)(?: only)?|prompt length is|tokens >|tokens allowed|n_ctx:) \(?(\d+)|(\d+) maximum context`)
})

func (c complaint) window() int {
	if tokens := c.fields.Get("n_ctx"); tokens.Exists() {
		return int(tokens.Int())
	}
	match := windowPattern().FindStringSubmatch(c.text)
	if match == nil {
		return 0
	}
	tokens, _ := strconv.Atoi(match[1] + match[2])
	return tokens
}

var delayPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:try again in |retry in |"retrydelay":\s*")((?:[\d.]+(?:ms|s|m|h))+)`)
})

func (c complaint) delay() time.Duration {
	if match := delayPattern().FindStringSubmatch(c.text); match != nil {
		return duration(match[1])
	}
	return 0
}

func headerDelay(header http.Header) time.Duration {
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil && header.Get("Retry-After-Ms") == "" {
		return max(time.Until(at), 0)
	}
	return cmp.Or(duration(header.Get("Retry-After-Ms")+"ms"), duration(header.Get("Retry-After")+"s"))
}

func duration(text string) time.Duration {
	d, _ := time.ParseDuration(text) // what cannot be read asks for no wait
	return max(d, 0)
}

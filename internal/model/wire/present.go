package wire

import (
	"crypto/tls"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"belay/internal/model"
	"belay/internal/printable"
)

const (
	maxDetail = 400
	// A shorter value is a placeholder, and hiding it would garble ordinary words.
	minSecret = 6
)

// presentable returns any error as a [*model.Error] that is fit to show: one
// short line without credentials.
func presentable(err error, endpoint model.Endpoint) *model.Error {
	failed, ok := errors.AsType[*model.Error](err)
	if !ok {
		failed = networkError(err)
	}
	for _, secret := range append(slices.Collect(maps.Values(endpoint.Headers)), endpoint.APIKey) {
		if secret = strings.TrimPrefix(secret, "Bearer "); len(secret) >= minSecret {
			failed.Detail = strings.ReplaceAll(failed.Detail, secret, "[hidden]")
		}
	}
	words := strings.FieldsFunc(failed.Detail, func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) })
	failed.Detail = printable.Cut(strings.Join(words, " "), maxDetail)
	return failed
}

func networkError(err error) *model.Error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // the URL may hold a credential
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return &model.Error{Failure: model.Invalid, Detail: err.Error()}
	}
	return &model.Error{Failure: model.Transient, Detail: err.Error()}
}

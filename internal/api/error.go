package api

import (
	"fmt"
	"net/http"
)

// A Code names an error for programs. Codes are never renamed.
type Code string

// The reasons for which a request is refused.
const (
	InvalidRequest       Code = "invalid_request"
	ContextTooLong       Code = "context_length_exceeded"
	Unauthorized         Code = "unauthorized"
	SpendingLimit        Code = "spending_limit"
	Forbidden            Code = "forbidden"
	PermissionExceeded   Code = "permission_exceeded"
	RepositoryNotAllowed Code = "repository_not_allowed"
	HostNotAllowed       Code = "host_not_allowed"
	OriginNotAllowed     Code = "origin_not_allowed"
	NotFound             Code = "not_found"
	RunNotFound          Code = "run_not_found"
	ChatNotFound         Code = "chat_not_found"
	KeyNotFound          Code = "key_not_found"
	PatchNotFound        Code = "patch_not_found"
	ModelNotFound        Code = "model_not_found"
	IdempotencyConflict  Code = "idempotency_conflict"
	QuestionNotOpen      Code = "question_not_open"
	RunActive            Code = "run_active"
	BodyTooLarge         Code = "body_too_large"
	TooManyActiveRuns    Code = "too_many_active_runs"
	RateLimited          Code = "rate_limited"
	Internal             Code = "internal"
	ModelFailed          Code = "model_failed"
	Unavailable          Code = "unavailable"
)

// The further reasons for which a run fails.
const (
	RunFailed      Code = "run_failed"
	LimitReached   Code = "limit_reached"
	Denied         Code = "denied"
	CheckoutFailed Code = "checkout_failed"
	DeliveryFailed Code = "delivery_failed"
	WorkerLost     Code = "worker_lost"
)

// HTTPStatus returns the status of a reply with this code.
func (c Code) HTTPStatus() int {
	switch c {
	case InvalidRequest, ContextTooLong:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case SpendingLimit:
		return http.StatusPaymentRequired
	case Forbidden, PermissionExceeded, RepositoryNotAllowed, HostNotAllowed, OriginNotAllowed:
		return http.StatusForbidden
	case NotFound, RunNotFound, ChatNotFound, KeyNotFound, PatchNotFound, ModelNotFound:
		return http.StatusNotFound
	case IdempotencyConflict, QuestionNotOpen, RunActive:
		return http.StatusConflict
	case BodyTooLarge:
		return http.StatusRequestEntityTooLarge
	case TooManyActiveRuns, RateLimited:
		return http.StatusTooManyRequests
	case ModelFailed:
		return http.StatusBadGateway
	case Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// An Error is why a request was refused or a run failed.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Errorf returns an [Error].
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// A Refusal is the body of every reply whose status is 400 or above.
type Refusal struct {
	Error *Error `json:"error"`
}

package runs

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"belay/internal/api"
)

const (
	codeLife = 2 * time.Minute
	// browserKeyLife is short because a browser is closed more often than it is signed out.
	browserKeyLife = 7 * 24 * time.Hour
)

// IssueCode returns a code for [Store.Redeem]. Only its hash is stored.
func (s *Store) IssueCode(ctx context.Context, by api.Key, request api.CodeRequest) (api.LoginCode, error) {
	if sum, err := base64.RawURLEncoding.DecodeString(request.Challenge); err != nil || request.Challenge != "" && len(sum) != sha256.Size {
		return api.LoginCode{}, api.Errorf(api.InvalidRequest, "challenge must be a SHA-256 in base64url, without padding")
	}
	code, now := rand.Text(), time.Now()
	return api.LoginCode{Code: code}, s.change(ctx, func(c *change) error {
		c.exec("DELETE FROM codes WHERE expires < $1", now.UnixMilli())
		c.exec("INSERT INTO codes VALUES ($1, $2, $3, $4, $5)", hash(code), by.ID, title(request.Name), request.Challenge, now.Add(codeLife).UnixMilli())
		return nil
	})
}

// Redeem trades a code for a key. The first try spends the code, also with a wrong verifier.
func (s *Store) Redeem(ctx context.Context, r api.Redemption) (api.Key, error) {
	var issuer, name, challenge string
	var expires time.Time
	err := s.change(ctx, func(c *change) error {
		c.row(into(&issuer, &name, &challenge, millis{&expires}), "DELETE FROM codes WHERE hash = $1 RETURNING key_id, name, challenge, expires", hash(r.Code))
		return nil
	})
	if err != nil {
		return api.Key{}, err
	}
	refusal := api.Errorf(api.Unauthorized, "the sign-in code is wrong, used or over two minutes old; start again")
	if time.Now().After(expires) || api.Challenge(r.Verifier) != challenge {
		return api.Key{}, refusal
	}
	issuers, err := s.liveKeys(ctx, "id", issuer)
	by, err := only(issuers, err, refusal)
	if err != nil {
		return api.Key{}, err
	}
	key := api.Key{Name: name, Account: by.Account}
	if challenge == "" {
		key.Expires = time.Now().Add(browserKeyLife)
	}
	return s.mint(ctx, key)
}

// SignOutBrowsers ends every browser's key now. Their runs go on.
func (s *Store) SignOutBrowsers(ctx context.Context) error {
	_, err := s.writer.ExecContext(ctx, "UPDATE keys SET expires = $1 WHERE expires > $1", time.Now().UnixMilli())
	return err
}

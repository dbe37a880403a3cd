package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"belay/internal/api"
	"belay/internal/event"
	"belay/internal/session"
	"belay/internal/store"
)

// ownerName is the user of the local server's own key.
const ownerName = "owner"

// Operator stands for whoever has the database itself, and so needs no key.
func Operator() api.Key { return api.Key{Admin: true} }

// hash needs no salt or stretching: a secret has 130 random bits.
func hash(secret string) string { return session.Fingerprint(secret) }

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// keys returns those that a condition picks. Its arguments count from $2.
func (s *Store) keys(ctx context.Context, where string, args ...any) ([]api.Key, error) {
	month := day(time.Now())[:len("2006-01")] + "-01"
	return store.Collect(ctx, s.reader, func(k *api.Key) []any {
		return into(&k.ID, &k.Name, &k.User, &k.Account, &k.Admin, &k.Owner, decoded(&k.Caps), millis{&k.Created}, millis{&k.Revoked}, millis{&k.Expires}, &k.Spent)
	}, `SELECT k.id, k.name, a.user_name, a.id, a.admin, a.owner, a.caps, k.created, k.revoked, k.expires,
		(SELECT COALESCE(SUM(cost), 0) FROM spending WHERE account = a.id AND day >= $1)
		FROM keys k JOIN accounts a ON a.id = k.account WHERE `+where+" ORDER BY k.created, k.id", append([]any{month}, args...)...)
}

// only returns a query's first row, or missing.
func only[T any](rows []T, err error, missing error) (row T, _ error) {
	if err != nil || len(rows) == 0 {
		return row, cmp.Or(err, missing)
	}
	return rows[0], nil
}

// liveKeys returns the keys in force that have a value in a column. It looks at
// the account's first key too, since one may be minted while that is being revoked.
func (s *Store) liveKeys(ctx context.Context, column, value string) ([]api.Key, error) {
	return s.keys(ctx, "k."+column+` = $2 AND (k.expires = 0 OR k.expires > $3)
		AND NOT EXISTS (SELECT 1 FROM keys WHERE id IN (k.id, a.id) AND revoked <> 0)`, value, time.Now().UnixMilli())
}

// Authenticate returns the key that has this secret.
func (s *Store) Authenticate(ctx context.Context, secret string) (api.Key, error) {
	keys, err := s.liveKeys(ctx, "hash", hash(secret))
	return only(keys, err, api.Errorf(api.Unauthorized, "the key is missing, unknown, expired or revoked; send one as 'Authorization: Bearer KEY'"))
}

// Keys lists the keys that by may see.
func (s *Store) Keys(ctx context.Context, by api.Key) ([]api.Key, error) {
	return s.keys(ctx, "($2 OR a.id = $3) AND (k.expires = 0 OR k.expires > $4)", by.Admin, by.Account, time.Now().UnixMilli())
}

func (s *Store) key(ctx context.Context, by api.Key, id string) (api.Key, error) {
	keys, err := s.keys(ctx, "k.id = $2 AND ($3 OR a.id = $4)", id, by.Admin, by.Account)
	return only(keys, err, api.Errorf(api.KeyNotFound, "there is no key %q", id))
}

// Mint makes a key and returns it with its secret, which is not stored.
func (s *Store) Mint(ctx context.Context, by api.Key, request api.KeyRequest) (api.Key, error) {
	ownAccount := request.User != "" || request.Admin || request.Caps != nil
	switch {
	case ownAccount && !by.Admin:
		return api.Key{}, api.Errorf(api.Forbidden, "only an administrator sets the user, the role or the caps of a key")
	case (ownAccount || by.Account == "") && !isName(request.User):
		return api.Key{}, api.Errorf(api.InvalidRequest, "user must have 1 to 100 letters, digits or any of .@_+-")
	case request.User == ownerName:
		return api.Key{}, api.Errorf(api.InvalidRequest, "the user %q is reserved; pick another name", ownerName)
	case !ownAccount:
		return s.mint(ctx, api.Key{Name: request.Name, Account: by.Account})
	}
	caps, err := checkCaps(*cmp.Or(request.Caps, &api.Caps{Allow: []api.Permission{api.Write, api.Shell}}))
	if err != nil {
		return api.Key{}, err
	}
	return s.mint(ctx, api.Key{Name: request.Name, User: request.User, Admin: request.Admin, Caps: caps})
}

// MintOwner makes the key of the person who starts a local server, and revokes any earlier one.
func (s *Store) MintOwner(ctx context.Context) (api.Key, error) {
	const revoke = "UPDATE keys SET revoked = $1 WHERE revoked = 0 AND account IN (SELECT id FROM accounts WHERE owner)"
	if _, err := s.writer.ExecContext(ctx, revoke, time.Now().UnixMilli()); err != nil {
		return api.Key{}, err
	}
	return s.mint(ctx, api.Key{Name: "local", User: ownerName, Admin: true, Owner: true, Caps: api.Caps{Allow: api.Permissions()}})
}

func (s *Store) mint(ctx context.Context, k api.Key) (api.Key, error) {
	id, secret := newID("key"), "belay_"+rand.Text()
	err := s.change(ctx, func(c *change) error {
		if k.Account == "" {
			c.exec("INSERT INTO users (name) VALUES ($1) ON CONFLICT DO NOTHING", k.User)
			c.exec("INSERT INTO accounts VALUES ($1, $2, $3, $4, $5)", id, k.User, k.Admin, k.Owner, encoded(k.Caps))
		}
		c.exec("INSERT INTO keys (id, account, hash, name, created, expires) VALUES ($1, $2, $3, $4, $5, $6)",
			id, cmp.Or(k.Account, id), hash(secret), title(k.Name), time.Now().UnixMilli(), max(0, k.Expires.UnixMilli()))
		return nil
	})
	if err != nil {
		return api.Key{}, err
	}
	k, err = s.key(ctx, Operator(), id)
	k.Secret = secret
	return k, err
}

func isName(name string) bool {
	return name != "" && len(name) <= 100 && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789.@_+-") == ""
}

func checkCaps(caps api.Caps) (api.Caps, error) {
	if !(caps.MaxCost >= 0 && caps.MaxCost <= 1e9) {
		return caps, api.Errorf(api.InvalidRequest, "maxCost must be a number of dollars, or 0 for no limit")
	}
	caps.Allow = append([]api.Permission{}, caps.Allow...)
	return caps, checkPermissions(caps.Allow)
}

func checkPermissions(permissions []api.Permission) error {
	for _, p := range permissions {
		if !slices.Contains(api.Permissions(), p) {
			return api.Errorf(api.InvalidRequest, "%.40q is not a permission; they are write, shell and network", p)
		}
	}
	return nil
}

// SetCaps replaces the caps of a key and of all that share its account.
func (s *Store) SetCaps(ctx context.Context, by api.Key, id string, caps api.Caps) (api.Key, error) {
	if !by.Admin {
		return api.Key{}, api.Errorf(api.Forbidden, "only an administrator changes the caps of a key")
	}
	caps, err := checkCaps(caps)
	if err == nil {
		_, err = s.writer.ExecContext(ctx, "UPDATE accounts SET caps = $1 WHERE id = (SELECT account FROM keys WHERE id = $2)", encoded(caps), id)
	}
	if err != nil {
		return api.Key{}, err
	}
	return s.key(ctx, by, id)
}

// Revoke ends a key, and those that stand in for it. Their runs are cancelled,
// unless the key revokes itself, as in signing out.
func (s *Store) Revoke(ctx context.Context, by api.Key, id string) (api.Key, error) {
	key, err := s.key(ctx, by, id)
	if err != nil {
		return key, err
	}
	if key.Owner && key.ID == key.Account {
		return api.Key{}, api.Errorf(api.Forbidden, "the local server needs this key; to replace it, stop the server and delete server/local.json")
	}
	const affected = "(SELECT id FROM keys WHERE id = $1 OR account = $1)"
	if _, err := s.writer.ExecContext(ctx, "UPDATE keys SET revoked = $2 WHERE revoked = 0 AND id IN "+affected, id, time.Now().UnixMilli()); err != nil {
		return key, err
	}
	runs, err := store.Collect(ctx, s.reader, store.Column[string], "SELECT id FROM runs WHERE key_id <> $2 AND key_id IN "+affected+" AND "+active, id, by.ID)
	for _, run := range runs {
		err = cmp.Or(err, s.cancel(ctx, run))
	}
	if err != nil {
		return key, err
	}
	return s.key(ctx, by, id)
}

// Allowance returns the dollars that a key has left this month: 0 for no limit, and an error for none.
func Allowance(key api.Key) (float64, error) {
	if key.Caps.MaxCost > 0 && key.Spent >= key.Caps.MaxCost {
		return 0, api.Errorf(api.SpendingLimit, "the key has spent $%.4f of its $%g for this month; ask an administrator to raise the cap", key.Spent, key.Caps.MaxCost)
	}
	return max(0, key.Caps.MaxCost-key.Spent), nil
}

// Charge adds a request that belongs to no run to what a key has spent.
func (s *Store) Charge(ctx context.Context, key api.Key, usage event.Usage) error {
	return s.change(ctx, func(c *change) error {
		c.charge(key.Account, usage)
		return nil
	})
}

func (c *change) charge(account string, usage event.Usage) {
	c.exec(`INSERT INTO spending VALUES ($1, $2, $3, $4, $5) ON CONFLICT (account, day) DO UPDATE SET
		input = spending.input + excluded.input, output = spending.output + excluded.output, cost = spending.cost + excluded.cost`,
		account, day(time.Now()), usage.Input, usage.Output, usage.Cost)
}

// Usage reports the last days of by's user, or for an administrator of everyone.
func (s *Store) Usage(ctx context.Context, by api.Key, days int) ([]api.DayUsage, error) {
	return store.Collect(ctx, s.reader, func(d *api.DayUsage) []any { return into(&d.Day, &d.User, &d.Input, &d.Output, &d.Cost) },
		`SELECT day, user_name, CAST(SUM(input) AS BIGINT), CAST(SUM(output) AS BIGINT), SUM(cost) FROM spending JOIN accounts ON id = account
		WHERE day > $1 AND ($2 OR user_name = $3) GROUP BY day, user_name ORDER BY day, user_name`,
		day(time.Now().AddDate(0, 0, -days)), by.Admin, by.User)
}

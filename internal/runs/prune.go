package runs

import (
	"context"
	"time"
)

// Prune deletes each run that ended longer than keep ago, and each chat that has
// been empty and unused for as long, until ctx ends. What they spent stays counted.
func (s *Store) Prune(ctx context.Context, keep time.Duration) {
	for ok := true; ok; ok = pause(ctx, min(keep, time.Hour)) {
		if err := s.pruneBefore(ctx, time.Now().Add(-keep).UnixMilli()); err != nil && ctx.Err() == nil {
			s.log.Warn("cannot delete old runs", "error", err)
		}
	}
}

// pruneBefore takes a few runs at a time, since every other write to SQLite waits for it.
func (s *Store) pruneBefore(ctx context.Context, cutoff int64) error {
	for deleted := int64(1); deleted > 0; {
		result, err := s.writer.ExecContext(ctx, "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE ended > 0 AND ended < $1 LIMIT 20)", cutoff)
		if err == nil {
			deleted, err = result.RowsAffected()
		}
		if err != nil {
			return err
		}
	}
	_, err := s.writer.ExecContext(ctx, "DELETE FROM chats WHERE updated < $1 AND NOT EXISTS (SELECT 1 FROM runs WHERE chat = chats.id)", cutoff)
	return err
}

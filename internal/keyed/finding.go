package keyed

import "github.com/apache/arrow/go/v17/arrow"

// KeySchema returns the columns that the keys have had last.
func (s *Store[K, S]) KeySchema() *arrow.Schema { return s.table.Schema() }

// Identity returns bytes that are equal for equal keys.
func (s *Store[K, S]) Identity(id ID) string { return s.table.Identity(id) }

// Find is Lookup for one row. It neither adds a key nor touches one.
func (s *Store[K, S]) Find(key arrow.Record) []ID { return s.table.Find(key) }

// Page returns up to limit of the wanted keys, in a fixed order: the first, or those that follow an identity.
func (s *Store[K, S]) Page(after *string, limit int, isWanted func(*K) bool) (ids []ID, hasMore bool) {
	return s.table.Page(after, limit, func(id ID) bool { return isWanted(s.Key(id)) })
}

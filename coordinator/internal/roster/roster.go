// Package roster is a set whose order depends only on what was added and
// removed, which a map's does not.
package roster

import "slices"

// Roster holds values by key. The zero value is empty. Every method but
// Snapshot takes constant time.
type Roster[K comparable, V any] struct {
	index  map[K]int
	keys   []K
	values []V
}

// Len is the number of values.
func (r *Roster[K, V]) Len() int { return len(r.values) }

// Get returns the value under a key, or the zero value.
func (r *Roster[K, V]) Get(key K) (value V) {
	if i, ok := r.index[key]; ok {
		return r.values[i]
	}
	return value
}

// Add appends a value, unless its key is there already.
func (r *Roster[K, V]) Add(key K, value V) {
	if _, ok := r.index[key]; ok {
		return
	}
	if r.index == nil {
		r.index = map[K]int{}
	}
	r.index[key] = len(r.values)
	r.keys, r.values = append(r.keys, key), append(r.values, value)
}

// Remove drops a key, if it is there. The last value takes its place.
func (r *Roster[K, V]) Remove(key K) {
	i, ok := r.index[key]
	if !ok {
		return
	}
	last := len(r.values) - 1
	r.keys[i], r.values[i] = r.keys[last], r.values[last]
	r.index[r.keys[i]] = i
	delete(r.index, key)
	r.keys, r.values = slices.Delete(r.keys, last, last+1), slices.Delete(r.values, last, last+1)
}

// All returns the values, valid until the next change.
func (r *Roster[K, V]) All() []V { return r.values }

// Snapshot returns a copy of the values, for loops that add or remove.
func (r *Roster[K, V]) Snapshot() []V { return slices.Clone(r.values) }

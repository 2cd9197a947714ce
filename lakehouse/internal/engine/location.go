package engine

import "strings"

// Unplaced starts the location of a connection that has no address of its own, such as a caller's session.
// It may lead to the tables of any other.
const Unplaced = "warehouse:"

// MayShareTables reports whether a table's name could mean the same table at two locations.
func MayShareTables(location, other string) bool {
	return location == other || strings.HasPrefix(location, Unplaced) || strings.HasPrefix(other, Unplaced)
}

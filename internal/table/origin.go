package table

// origin says how a table came to be.
type origin struct {
	path    string
	sha256  string
	scanned int
}

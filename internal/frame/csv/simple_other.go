//go:build !amd64

package csv

const hasAVX2 = false

func markStopsAVX2([]uint64, []byte, byte) {}

func parseSimplesAVX2([]simple, []byte, []span, int, byte) {}

package csv

import (
	"hash"
	"sync"
)

// A laggingHash keeps what is written to it for another thread to hash, since that takes as long as splitting it does.
type laggingHash struct {
	hashing sync.Mutex // taken first
	hash    hash.Hash
	taken   []byte

	writing sync.Mutex
	waiting []byte
}

func (h *laggingHash) Write(data []byte) (int, error) {
	h.writing.Lock()
	h.waiting = append(h.waiting, data...)
	farBehind := len(h.waiting) > 2*largestBlock
	h.writing.Unlock()
	if farBehind {
		h.catchUp()
	}
	return len(data), nil
}

// catchUp hashes all that has been written.
func (h *laggingHash) catchUp() {
	h.hashing.Lock()
	defer h.hashing.Unlock()
	h.writing.Lock()
	h.taken, h.waiting = h.waiting, h.taken[:0]
	h.writing.Unlock()
	h.hash.Write(h.taken)
}

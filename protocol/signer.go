package protocol

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"sync"
)

// rememberedSignatures is the size of each of the two generations kept to recognise replays.
const rememberedSignatures = 1 << 15

var (
	errSignature = errors.New("the signature is missing or wrong")
	errReplay    = errors.New("the message is a replay")
)

// A signer signs and verifies the four JSON frames of a message.
type signer struct {
	key     []byte
	newHash func() hash.Hash

	mu            sync.Mutex
	recent, older map[fingerprint]struct{}
}

// A fingerprint is a signature's first 16 hex digits, enough to tell genuine messages apart.
type fingerprint [16]byte

func newSigner(scheme, key string) (*signer, error) {
	s := &signer{key: []byte(key), recent: map[fingerprint]struct{}{}}
	switch scheme {
	case "hmac-sha256", "":
		s.newHash = sha256.New
	case "hmac-sha384":
		s.newHash = sha512.New384
	case "hmac-sha512":
		s.newHash = sha512.New
	case "hmac-sha1":
		s.newHash = sha1.New
	default:
		return nil, fmt.Errorf("the signature scheme must be hmac-sha256, -sha384, -sha512 or -sha1, not %q", scheme)
	}
	return s, nil
}

func (s *signer) sign(parts [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(s.newHash, s.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// verify accepts each correctly signed message once.
func (s *signer) verify(signature []byte, parts [][]byte) error {
	if len(s.key) == 0 {
		return nil
	}
	if !hmac.Equal(signature, s.sign(parts)) {
		return errSignature
	}
	return s.remember(fingerprint(signature))
}

func (s *signer) remember(seen fingerprint) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, isRecent := s.recent[seen]
	_, isOlder := s.older[seen]
	if isRecent || isOlder {
		return errReplay
	}
	if len(s.recent) == rememberedSignatures {
		s.older, s.recent = s.recent, map[fingerprint]struct{}{}
	}
	s.recent[seen] = struct{}{}
	return nil
}

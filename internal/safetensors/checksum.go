package safetensors

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ChecksumKey holds one in the metadata, since the format has none. It covers what the file means, not how the header
// is spelt: each other metadata key and its value, by key; then each tensor's name, dtype, shape and data, by name.
// Every text is followed by a zero byte, and a shape is its extents joined by commas.
const ChecksumKey = "sha256"

// WithChecksum returns the metadata plus the checksum that [File.Verify] checks.
func WithChecksum(ctx context.Context, tensors []Tensor, metadata map[string]string) (map[string]string, error) {
	digest := startDigest(metadata)
	byName := func(a, b Tensor) int { return strings.Compare(a.Name, b.Name) }
	for _, tensor := range slices.SortedFunc(slices.Values(tensors), byName) {
		digestInfo(digest, tensor.Info)
		err := tensor.eachBlock(func(block []byte) error {
			digest.Write(block)
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	sealed := map[string]string{}
	maps.Copy(sealed, metadata)
	sealed[ChecksumKey] = hex.EncodeToString(digest.Sum(nil))
	return sealed, nil
}

// Verify reads the whole file, a block at a time, and compares it with its checksum.
func (f *File) Verify(ctx context.Context) error {
	recorded, present := f.Metadata[ChecksumKey]
	if !present {
		return errors.New("its sha256 checksum is missing")
	}
	digest := startDigest(f.Metadata)
	byName := func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }
	for _, entry := range slices.SortedFunc(slices.Values(f.Entries), byName) {
		digestInfo(digest, entry.Info)
		if err := f.eachBlock(ctx, entry, func(block []byte) { digest.Write(block) }); err != nil {
			return err
		}
	}
	if recorded != hex.EncodeToString(digest.Sum(nil)) {
		return errors.New("it does not match its sha256 checksum: it was damaged or edited after it was saved")
	}
	return nil
}

func startDigest(metadata map[string]string) hash.Hash {
	digest := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if key != ChecksumKey {
			_, _ = fmt.Fprintf(digest, "%s\x00%s\x00", key, metadata[key])
		}
	}
	return digest
}

func digestInfo(digest hash.Hash, info Info) {
	extents := make([]string, len(info.Shape))
	for i, extent := range info.Shape {
		extents[i] = strconv.Itoa(extent)
	}
	_, _ = fmt.Fprintf(digest, "%s\x00%s\x00%s\x00", info.Name, info.DType, strings.Join(extents, ","))
}

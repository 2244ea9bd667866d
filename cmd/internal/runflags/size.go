package runflags

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A byteSize is a flag such as 4GiB, 1.5GB or 4096.
type byteSize int64

var binaryUnits = []string{"", "KiB", "MiB", "GiB", "TiB"}

var errSize = errors.New("a size is a positive number with an optional unit, such as 4096, 512MiB or 1.5GB")

func (s *byteSize) Set(text string) error {
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	count, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	bytes := count * unitBytes(text[len(number):])
	if inRange := bytes >= 1 && bytes < math.MaxInt64; err != nil || !inRange {
		return errSize
	}
	*s = byteSize(bytes)
	return nil
}

// unitBytes gives the size of a unit, or 0 if there is no such unit. A bare K, M, G or T is binary.
func unitBytes(unit string) float64 {
	unit = strings.ToLower(unit)
	if unit == "" || unit == "b" {
		return 1
	}
	power := float64(strings.IndexByte("kmgt", unit[0]) + 1)
	switch suffix := unit[1:]; {
	case power == 0:
		return 0
	case suffix == "b":
		return math.Pow(1000, power)
	case suffix == "" || suffix == "i" || suffix == "ib":
		return math.Pow(1024, power)
	}
	return 0
}

func (s *byteSize) String() string {
	count, unit := int64(*s), 0
	for count != 0 && count%1024 == 0 && unit < len(binaryUnits)-1 {
		count, unit = count/1024, unit+1
	}
	return strconv.FormatInt(count, 10) + binaryUnits[unit]
}

func (*byteSize) Type() string { return "size" }

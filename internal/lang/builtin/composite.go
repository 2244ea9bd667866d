package builtin

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Of gives List<item> for any List type, and Dictionary<item> for any Dictionary type.
func (t *Type) Of(item *Type) *Type { return t.With(item) }

// Applied gives a host type with other types in <…>, which only the checker knows: values have the plain type.
func (t *Type) Applied(parts ...*Type) *Type {
	made := &Type{Help: t.Help, parts: slices.Clone(parts), erased: t}
	tuple := TupleOf(parts...)
	made.Name = t.Name + "<" + strings.TrimSuffix(tuple.Name[1:], ")") + ">"
	return intern(made, t.Name+tuple.spelling)
}

// TupleOf gives the type of a tuple.
func TupleOf(parts ...*Type) *Type { return composite(TupleKind, parts) }

// ResultOf gives the type Result<value, failure>.
func ResultOf(value, failure *Type) *Type { return composite(ResultKind, []*Type{value, failure}) }

// FunctionOf gives the type of a function.
func FunctionOf(params []*Type, returns *Type) *Type {
	return composite(FunctionKind, append(slices.Clone(params), returns))
}

// With gives a type of the same kind with other parts.
func (t *Type) With(parts ...*Type) *Type {
	if slices.Equal(t.parts, parts) {
		return t
	}
	return composite(t.kind, parts)
}

// Unseen is the type of the items of a plain container that the checker has seen nothing stored in. It is Any.
var Unseen = &Type{kind: AnyKind, Name: "Any", erased: AnyType, spelling: "Any?"}

// Hinted gives the type of a dynamic value that the checker has reason to take for a hint. It is Any too, in its name
// and in all that it allows.
func Hinted(hint *Type) *Type {
	const longestHint = 500 // each List(…) around a value would add to it
	if len(hint.spelling) > longestHint {
		return AnyType
	}
	return composite(AnyKind, []*Type{hint})
}

// Hint gives what Hinted was given, or nil for any other type.
func (t *Type) Hint() *Type {
	if t.kind != AnyKind || t.parts == nil {
		return nil
	}
	return t.parts[0]
}

// StructOf gives the type of a struct, which is the same as long as its home and its fields are. The home is the name
// under which the program declares it, and the layout is a text that says all about its fields.
func StructOf(name, home string, fields []string, layout string) *Type {
	// The type is kept for ever, and a name that is a slice of the source would keep all of that.
	made := &Type{kind: StructKind, Name: strings.Clone(name), home: strings.Clone(home), fields: slices.Clone(fields)}
	for i, field := range fields {
		made.fields[i] = strings.Clone(field)
	}
	return intern(made, home+"{"+layout+"}")
}

// Home gives what StructOf was given.
func (t *Type) Home() string { return t.home }

// Fields gives the names of a struct's fields.
func (t *Type) Fields() []string { return t.fields }

// Outdated words the error on a value whose struct has other fields by now.
func Outdated(t *Type) string {
	return "this " + t.Name + " was made when its struct had other fields; re-run the cell that made it, or declare " +
		t.Name + " as it was"
}

// Consistent reports whether a value of one static type may pass for the other as it is. That is so if they differ
// only where one of them leaves an item or a part dynamic.
func Consistent(a, b *Type) bool {
	if a.kind == BufferKind && b.kind == BufferKind {
		return a == b || a == BufferType || b == BufferType
	}
	if a == b || a.Erased() != b.Erased() || a.kind == AnyKind || a.parts == nil || b.parts == nil {
		return a.Erased() == b.Erased()
	}
	return slices.EqualFunc(a.parts, b.parts, func(x, y *Type) bool {
		return x.kind == AnyKind || y.kind == AnyKind || Consistent(x, y)
	})
}

func composite(kind Kind, parts []*Type) *Type {
	if plain := plainContainer(kind); plain != nil && parts[0] == AnyType {
		return plain
	}
	key := shortComposite{kind: kind}
	if copy(key.parts[:], parts) < len(parts) {
		return buildComposite(kind, parts)
	}
	interned.Lock()
	known := interned.short[key]
	interned.Unlock()
	if known == nil {
		known = buildComposite(kind, parts)
		interned.Lock()
		interned.short[key] = known
		interned.Unlock()
	}
	return known
}

// A shortComposite finds a type of few parts without spelling it.
type shortComposite struct {
	kind  Kind
	parts [4]*Type
}

func buildComposite(kind Kind, parts []*Type) *Type {
	spelling := spell(kind, parts, func(t *Type) string { return cmp.Or(t.spelling, t.Name) })
	made := &Type{kind: kind, parts: slices.Clone(parts), spelling: spelling, erased: plainContainer(kind)}
	made.Name = spell(kind, parts, (*Type).String)
	switch kind {
	case ListKind, DictionaryKind:
		if made.Help = made.erased.Help; parts[0].kind == AnyKind {
			made.Name = made.erased.Name
		}
	case AnyKind:
		made.Name, made.Help, made.erased = AnyType.Name, AnyType.Help, AnyType
	case TupleKind:
		// A value's own type tells how many parts it has.
		untyped := &Type{kind: kind, Name: "tuple", parts: slices.Repeat([]*Type{AnyType}, len(parts))}
		made.erased = intern(untyped, untyped.Name)
	default:
		erased := slices.Clone(parts)
		for i, part := range parts {
			erased[i] = part.Erased()
		}
		if !slices.Equal(erased, parts) {
			made.erased = composite(kind, erased)
		}
		made.uncounted = kind == ResultKind && !slices.ContainsFunc(parts, (*Type).NeedsRelease)
	}
	return intern(made, spelling)
}

func plainContainer(kind Kind) *Type {
	switch kind {
	case ListKind:
		return ListType
	case DictionaryKind:
		return DictionaryType
	}
	return nil
}

func spell(kind Kind, parts []*Type, nameOf func(*Type) string) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = nameOf(part)
	}
	switch last := len(names) - 1; kind {
	case FunctionKind:
		return "fn(" + strings.Join(names[:last], ", ") + ") -> " + names[last]
	case TupleKind:
		return "(" + strings.Join(names, ", ") + ")"
	case ResultKind:
		return "Result<" + strings.Join(names, ", ") + ">"
	case AnyKind:
		return "Any?" + names[0]
	}
	return plainContainer(kind).Name + "<" + names[0] + ">"
}

// interned keeps one Type for each composite and struct, so that a running program compares types by pointer. Two
// types may have one name, hence the slice.
var interned struct {
	sync.Mutex
	byKey map[string][]*Type
	short map[shortComposite]*Type
}

func intern(made *Type, key string) *Type {
	interned.Lock()
	defer interned.Unlock()
	for _, known := range interned.byKey[key] {
		if slices.Equal(known.parts, made.parts) {
			return known
		}
	}
	if interned.byKey == nil {
		interned.byKey, interned.short = map[string][]*Type{}, map[shortComposite]*Type{}
	}
	interned.byKey[key] = append(interned.byKey[key], made)
	return made
}

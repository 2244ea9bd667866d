package stdlib

import "aner-kernel/session/internal/lang/builtin"

func mlModule() builtin.Module { return builtin.Module{Name: "ml"} }

package stdlib

import "aner-kernel/session/internal/lang/builtin"

func dataModule() builtin.Module { return builtin.Module{Name: "data"} }

package stdlib

import "aner-kernel/session/internal/lang/builtin"

func randomModule() builtin.Module { return builtin.Module{Name: "random"} }

package stdlib

import "aner-kernel/session/internal/lang/builtin"

func parallelModule() builtin.Module { return builtin.Module{Name: "parallel"} }

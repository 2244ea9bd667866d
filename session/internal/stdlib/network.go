package stdlib

import "aner-kernel/session/internal/lang/builtin"

func networkModule() builtin.Module { return builtin.Module{Name: "nn"} }

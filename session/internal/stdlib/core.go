package stdlib

import "aner-kernel/session/internal/lang/builtin"

func coreModules() []builtin.Module { return nil }

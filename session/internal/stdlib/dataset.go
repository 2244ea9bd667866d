package stdlib

import "aner-kernel/session/internal/lang/builtin"

func datasetModule() builtin.Module { return builtin.Module{Name: "dataset"} }

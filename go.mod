module aner-kernel

go 1.26.0

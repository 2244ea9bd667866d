package session_test

import (
	"fmt"
	"os"
	"testing"

	"aner-kernel/session"
)

func arrayNotebook(t *testing.T) *notebook {
	t.Chdir(t.TempDir())
	n := newNotebook(t, session.Options{})
	n.ok("import aner.array\n" + `let a = array.of(List(1, 2, 3, 4, 5, 6), "Int32", List(2, 3))`)
	return n
}

func TestArraysHoldWhatTheyAreGiven(t *testing.T) {
	n := arrayNotebook(t)
	for code, want := range map[string]string{
		`a.shape(), a.rank(), a.size(-1), a.count(), a.dtype(), a.device()`:  "List(2, 3) 2 3 6 Int32 cpu",
		`a.integer(1, 2), a.number(0, 1), a.place().to("cpu").dtype()`:       "6 2 Int32",
		`a.reshape(-1, 2).slice(1, 3).to_list(), a.reshape(List(6)).shape()`: "List(3, 4, 5, 6) List(6)",
		`a.take(List(1, 1)).to_list(), a.take([2], axis: 1).to_list()`:       "List(4, 5, 6, 4, 5, 6) List(3, 6)",
		`a.take(a.slice(0, 1).slice(0, 2, axis: 1), axis: -1).to_list()`:     "List(2, 3, 5, 6)",
		`a.slice(1, 1).shape(), a.slice(1, 1).astype("Bool").to_list()`:      "List(0, 3) List()",
		`a.slice(1, 2).tensor("Float32"), a.reshape(6).tensor().shape()`:     "[[4, 5, 6]] (1×3 Float32 on cpu) List(1, 6)",
		`array.of(List(true, 0, 1.0), "Bool").to_list()`:                     "List(true, false, true)",
		`array.of(List(2049.0, 2051.0, 0.5), "Float16").to_list()`:           "List(2048, 2052, 0.5)",
		`array.of(List(9007199254740993), "UInt64", List()).integer()`:       "9007199254740993",
		`array.of(List(1), "Float32").view("UInt8").to_list()`:               "List(0, 0, 128, 63)",
		`array.from_bytes("aé!".encode_utf8(), "UInt16").to_list()`:          "List(50017, 8617)",
		`[[0.5, 1]].array().astype("BFloat16").view("UInt16").to_list()`:     "List(16128, 16256)",
	} {
		if got := n.ok("print(" + code + ")").printed; got != want+"\n" {
			t.Errorf("%s\ngave %swant %s", code, got, want)
		}
	}
	if w := n.ok(`array.of(List(1e-9, 0.0), "Float16")`).report(t).entry(t, "underflow"); w.Values != 1 {
		t.Errorf("got %+v", w)
	}
}

func TestArraysShowAndPrint(t *testing.T) {
	n := arrayNotebook(t)
	for code, want := range map[string]string{
		`a`:                                    "[[1, 2, 3],\n [4, 5, 6]] (2×3 Int32 on cpu)",
		`a.reshape(2, 1, 3)`:                   "[[[1, 2, 3]],\n\n [[4, 5, 6]]] (2×1×3 Int32 on cpu)",
		`a.slice(0, 0)`:                        "[] (0×3 Int32 on cpu)",
		`a[-1, 0], a.reshape(6)[2]`:            "4 3",
		`array.of(List(true), "Bool", List())`: "true (scalar Bool on cpu)",
		`array.of(List(0.1, -1.0 / 0, 0.0 / 0), "Float16")`:   "[0.1, -inf, nan] (3 Float16 on cpu)",
		`array.of(List(-1).repeat(99), "Int8").view("UInt8")`: "[255, 255, 255, …, 255, 255, 255] (99 UInt8 on cpu)",
	} {
		if got := n.ok("print(" + code + ")").printed; got != want+"\n" {
			t.Errorf("%s\ngave %swant %s", code, got, want)
		}
	}
	wantParts(t, n.ok("a").Value.HTML, "NDArray", "2×3 Int32 on cpu", "<table", ">6<")
}

func TestArraysRefuseWhatDoesNotFit(t *testing.T) {
	n := arrayNotebook(t)
	for code, want := range map[string]string{
		`array.of(List(1, 0.0, 256), "UInt8")`:                 "item 2 of the List is 256, which is outside UInt8",
		`array.of(List(List(1)), "Int8")`:                      "must be flat",
		`array.of(List(1), "Int8", List(2, 2))`:                "2×2 NDArray has 4 elements, but array.of was given 1",
		`array.zeros(List(2, -1), "Int8")`:                     "sizes are 0 or more",
		`array.zeros(List(1), "int")`:                          `unknown dtype "int"`,
		`array.from_bytes("abc".encode_utf8(), "Int16")`:       "each Int16 takes 2 bytes",
		`array.from_bytes("a".encode_utf8(), "Bool")`:          "element [0] is the byte 97",
		`a.astype("Bool")`:                                     "element [0, 1] is 2",
		`a.view("Bool")`:                                       "element [0, 4] is the byte 2",
		`a.view("Int64")`:                                      "multiple of 8 bytes, but a is 2×3",
		`a.reshape(4, -1)`:                                     "4×-1 does not, since a is 2×3",
		`a.slice(0, 3)`:                                        "size of axis 0, but a is 2×3",
		`a.take(List(-1))`:                                     "index -1 is out of range",
		`a.take([0.5])`:                                        "not a whole number",
		`a.integer(0, 3)`:                                      "index 3 is out of range on axis 1",
		`a.number(0)`:                                          "an index for each axis",
		`a.size(2)`:                                            "no axis 2",
		`a.slice(0, 0).tensor()`:                               "not 0×3",
		`array.of(List(0.5), "Float32").integer(0)`:            "not a whole number",
		`array.of(List(16777217), "Int32").tensor("Float32")`:  "16777217, which would be rounded in Float32",
		`array.of(List(-1), "Int64").view("UInt64").to_list()`: "18446744073709551615, which is outside Int64",
		`array.of(List(1, -1.0 / 0), "Float16").tensor()`:      "element [1] is -inf",
		`a.astype("BFloat16").save("b.npy")`:                   "NumPy has no BFloat16",
		`a.save("a.npz")`:                                      "writes a .npy file",
		`a.save("a.npy"); a.save("a.npy")`:                     "overwrite",
		`a.save("c.npy"); array.load_all("c.npy")`:             "array.load reads it",
		`nn.save("d", a); array.load("d")`:                     "array.load_all reads",
	} {
		n.fails(code, "RuntimeError", want)
	}
	n.fails(`a.reshape(6)[6]`, "RuntimeError", "a.reshape(6) is a vector of 6")
	n.fails(`a[0, 0] = 1`, "TypeError", "an NDArray never changes")
	n.fails(`nn.sum(a)`, "TypeError", "a.tensor()")
	n.fails(`a + 1`, "TypeError", "no arithmetic")
	n.fails(`array.zeros(List(1000000, 1000000, 1000), "Int8")`, "LimitError", "out of memory")
	n.fails(`array.zeros(List(4294967296, 4294967296, 0), "Int8")`, "LimitError", "more bytes than can be counted")
}

func TestAnArrayOutlivesAChangeOfTheTensorThatItShares(t *testing.T) {
	arrayNotebook(t).gives(`var x = [1, 2] * 1
		let kept = x.array()
		x = x.with_slice(0, [9], axis: 1)
		kept.to_list()`, "List(1, 2)")
}

func TestANpyHeaderMayHaveAnyLength(t *testing.T) {
	n, header := arrayNotebook(t), "{'descr': '|u1', 'fortran_order': False, 'shape': ()}"
	// This length is a brace, at the place where a safetensors file has one.
	if err := os.WriteFile("a.npy", fmt.Appendf(nil, "\x93NUMPY\x01\x00{\x00%-123s\x07", header), 0o600); err != nil {
		t.Fatal(err)
	}
	n.gives(`array.load("a.npy").integer()`, "7")
}

func TestProgramsKeepTheirOwnUsesOfTheNewNames(t *testing.T) {
	n := newNotebook(t, session.Options{})
	n.gives(`struct NDArray { size: Int64 }
		fn grown(array: NDArray) -> NDArray { return NDArray(array.size + 1) }
		let array = List(grown(NDArray(1)).size)
		array.append(3)
		array`, "List(2, 3)")
	n.gives("let Time = List(1)\nTime.len()", "1")
}

func TestLoadGivesAnArrayForWhatATensorCannotHold(t *testing.T) {
	n := arrayNotebook(t)
	n.ok(`nn.save("f", {"ids": a, "cube": nn.ones(List(2, 1, 2)), "half": a.reshape(6).astype("Float16"),
		"mask": array.of(List(0, -1.0 / 0), "BFloat16"), "none": array.zeros(List(0), "Float32")})
		let loaded = nn.load("f")`)
	n.gives(`loaded["cube"].shape()`, "List(2, 1, 2)")
	n.gives(`String(loaded["half"])`, `"[[1, 2, 3, 4, 5, 6]] (1×6 Float32 on cpu)"`)
	n.gives(`List("ids", "mask", "none").map(fn(name: String) -> String { return cast<NDArray>(loaded[name]).dtype() })`,
		`List("Int32", "BFloat16", "Float32")`)
	n.gives(`array.load_all("f")["half"].shape()`, "List(6)")
	n.fails(`loaded["ids"].shape()`, "RuntimeError", "found an NDArray")
}

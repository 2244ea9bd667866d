import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { findProgram, type Machine } from "../src/program.ts";

/** A machine with the given files, of which those without text are programs. */
function machine(platform: NodeJS.Platform, env: Machine["env"], files: Record<string, string>): Machine {
  const { sep } = platform === "win32" ? path.win32 : path.posix;
  return {
    platform,
    env,
    home: platform === "win32" ? "C:\\Users\\Zoë B" : "/home/zoe",
    isProgram: (file) => files[file] === "",
    list: (folder) =>
      Object.keys(files)
        .filter((file) => file.startsWith(folder + sep))
        .flatMap((file) => file.slice(folder.length + 1).split(sep, 1)),
    read: (file) => files[file] ?? assert.fail("no such file"),
  };
}

const spec = (command: string, language = "aner") => JSON.stringify({ argv: [command, "serve"], language });

test("the setting comes first, then the PATH, then a kernelspec", () => {
  const files = {
    "/set/aner": "",
    "/bin/aner": "",
    "/opt/aner": "",
    "/home/zoe/.local/share/jupyter/kernels/gpu/kernel.json": spec("/opt/aner-kernel"),
  };
  assert.equal(findProgram("/set/aner", [], machine("linux", { PATH: "/sbin:/bin" }, files)), "/set/aner");
  assert.equal(findProgram("", [], machine("linux", { PATH: "/sbin:/bin" }, files)), "/bin/aner");
  assert.equal(findProgram(" ", [], machine("linux", {}, files)), "/opt/aner");
});

test("a setting is read as people write it", () => {
  const linux = machine("linux", { PATH: "/home/zoe/bin" }, { "/home/zoe/bin/aner": "" });
  const settings = ["~/bin/aner", "${userHome}/bin", " /home/zoe/bin/ ", "aner", "bin/aner", "${workspaceFolder}/bin"];
  for (const setting of settings) {
    assert.equal(findProgram(setting, ["/other", "/home/zoe"], linux), "/home/zoe/bin/aner", setting);
  }
  const program = "C:\\Users\\Zoë B\\bin\\aner.exe";
  const windows = machine("win32", {}, { [program]: "" });
  for (const setting of [program, `"${program}"`, "C:/Users/Zoë B/bin/aner", "~\\bin", ".\\bin\\aner"]) {
    assert.equal(findProgram(setting, ["C:\\Users\\Zoë B"], windows), program, setting);
  }
});

test("a wrong setting is an error, though another program could be found", () => {
  const linux = machine("linux", { PATH: "/bin" }, { "/bin/aner": "" });
  assert.throws(() => findProgram("/gone/aner", [], linux), /aner\.path names \/gone\/aner/);
});

test("the PATH of Windows has semicolons and quotes", () => {
  const program = "C:\\Program Files\\Aner\\aner.exe";
  const windows = machine("win32", { PATH: 'C:\\Windows;;"C:\\Program Files\\Aner"' }, { [program]: "" });
  assert.equal(findProgram("", [], windows), program);
});

test("nothing is taken from the current folder", () => {
  const linux = machine("linux", { PATH: ":.:bin" }, { aner: "", "bin/aner": "" });
  assert.throws(() => findProgram("", [], linux), /not on the PATH.*aner\.path.*aner-kernel install/);
  assert.throws(() => findProgram("bin/aner", [], linux), /no program is there/);
});

test("kernelspecs are found in each system's folders", () => {
  const folders: [NodeJS.Platform, Machine["env"], string][] = [
    ["linux", { XDG_DATA_HOME: "/data" }, "/data/jupyter"],
    ["linux", { JUPYTER_DATA_DIR: "/data" }, "/data"],
    ["linux", { JUPYTER_PATH: "/one:/two" }, "/two"],
    ["linux", { CONDA_PREFIX: "/conda" }, "/conda/share/jupyter"],
    ["linux", {}, "/usr/local/share/jupyter"],
    ["darwin", {}, "/home/zoe/Library/Jupyter"],
  ];
  for (const [platform, env, folder] of folders) {
    const files = { [`${folder}/kernels/aner/kernel.json`]: spec("/opt/aner-kernel"), "/opt/aner": "" };
    assert.equal(findProgram("", [], machine(platform, env, files)), "/opt/aner", folder);
  }
  const files = { "C:\\Roaming\\jupyter\\kernels\\aner\\kernel.json": spec("D:\\aner-kernel.exe"), "D:\\aner.exe": "" };
  assert.equal(findProgram("", [], machine("win32", { APPDATA: "C:\\Roaming" }, files)), "D:\\aner.exe");
});

test("a wheel is found in the workspace's environment", () => {
  const posix = { "/w/.venv/share/jupyter/kernels/aner/kernel.json": spec("python"), "/w/.venv/bin/aner": "" };
  assert.equal(findProgram("", ["/w"], machine("linux", {}, posix)), "/w/.venv/bin/aner");
  const program = "C:\\w\\.venv\\Scripts\\aner.exe";
  const windows = { "C:\\w\\.venv\\share\\jupyter\\kernels\\aner\\kernel.json": spec("python"), [program]: "" };
  assert.equal(findProgram("", ["C:\\w"], machine("win32", {}, windows)), program);
});

test("damaged, stale and other languages' kernelspecs are passed over", () => {
  const specs = ["{", "null", '{"language":"aner"}', spec("/r/R", "R"), spec("/gone/aner-kernel"), spec("/opt/k")];
  const kernels = "/usr/share/jupyter/kernels";
  const files = Object.fromEntries(specs.map((text, i) => [`${kernels}/${String(i)}/kernel.json`, text]));
  assert.equal(findProgram("", [], machine("linux", {}, { ...files, "/r/aner": "", "/opt/aner": "" })), "/opt/aner");
});

// Finds the aner program. It knows nothing of the editor, so that each system's rules can be tested on any other.
import path from "node:path";

/** The machine that holds the workspace, which in a remote window is the remote one. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: Record<string, string | undefined>;
  isProgram: (file: string) => boolean;
  /** The names in a folder; none if it cannot be read. */
  list: (folder: string) => string[];
  read: (file: string) => string;
}

/** Gives the program's absolute path, or throws an error that says what to do. Pass only trusted folders. */
export function findProgram(setting: string, workspace: string[], machine: Machine): string {
  const paths = pathsOf(machine);
  const name = machine.platform === "win32" ? "aner.exe" : "aner";
  if (setting.trim() !== "") {
    const named = expand(setting, workspace, machine);
    const found = named.flatMap((file) => [file, `${file}.exe`, paths.join(file, name)]).find(machine.isProgram);
    if (found === undefined) {
      throw new Error(`The setting aner.path names ${setting}, but no program is there. Correct it, or empty it.`);
    }
    return found;
  }
  const besideKernels = dataFolders(workspace, machine).flatMap((data) => kernelFolders(data, machine));
  const folders = [...searchPath(machine), ...besideKernels];
  const found = folders.map((folder) => paths.join(folder, name)).find(machine.isProgram);
  if (found === undefined) {
    throw new Error(
      `The program ${name} is not on the PATH, nor beside an Aner kernel. ` +
        "Set aner.path to it, or run `aner-kernel install`.",
    );
  }
  return found;
}

function pathsOf(machine: Machine): path.PlatformPath {
  return machine.platform === "win32" ? path.win32 : path.posix;
}

/** Windows quotes the paths that it copies, and allows quotes in its PATH. */
function unquote(text: string): string {
  return text.trim().replace(/^"(.*)"$/, "$1");
}

/** The files that a setting can mean. */
function expand(setting: string, workspace: string[], machine: Machine): string[] {
  const paths = pathsOf(machine);
  const file = unquote(setting)
    .replace(/^(~|\$\{userHome\})(?=[/\\]|$)/, () => machine.home)
    .replace(/^\$\{workspaceFolder\}/, ".");
  if (paths.isAbsolute(file)) {
    return [paths.normalize(file)];
  }
  const isBareName = paths.basename(file) === file;
  return [...(isBareName ? searchPath(machine) : []), ...workspace].map((folder) => paths.join(folder, file));
}

/** A relative entry is left out: it could mean a folder that the user does not trust. */
function searchPath(machine: Machine, variable = "PATH"): string[] {
  const paths = pathsOf(machine);
  const entries = (machine.env[variable] ?? "").split(paths.delimiter).map(unquote);
  return entries.filter((entry) => paths.isAbsolute(entry));
}

/** The folders where Jupyter looks for kernelspecs, with those of the workspace's own environments. */
function dataFolders(workspace: string[], machine: Machine): string[] {
  const { env, home, platform } = machine;
  const paths = pathsOf(machine);
  const within = (base: string | undefined, folder: string) => (base ? [paths.join(base, folder)] : []);
  const prefixes = [...workspace.flatMap((folder) => within(folder, ".venv")), env.VIRTUAL_ENV, env.CONDA_PREFIX];
  const usual =
    platform === "win32"
      ? [env.APPDATA, env.LOCALAPPDATA, env.PROGRAMDATA].flatMap((base) => within(base, "jupyter"))
      : [
          ...(platform === "darwin" ? ["Library/Jupyter", "Library/Application Support/Jupyter"] : []).flatMap(
            (folder) => within(home, folder),
          ),
          paths.join(env.XDG_DATA_HOME || paths.join(home, ".local/share"), "jupyter"),
          "/usr/local/share/jupyter",
          "/usr/share/jupyter",
        ];
  return [
    ...searchPath(machine, "JUPYTER_PATH"),
    ...prefixes.flatMap((prefix) => within(prefix, "share/jupyter")),
    ...searchPath(machine, "JUPYTER_DATA_DIR"),
    ...usual,
  ];
}

/** The folders that may hold the programs of a data folder's Aner kernels. */
function kernelFolders(data: string, machine: Machine): string[] {
  const paths = pathsOf(machine);
  const names = machine.list(paths.join(data, "kernels")).sort();
  return names.flatMap((name) => {
    const command = kernelCommand(paths.join(data, "kernels", name, "kernel.json"), machine);
    if (command === undefined) {
      return [];
    }
    // A wheel's kernelspec names only `python`, and lies in PREFIX/share/jupyter.
    return paths.isAbsolute(command)
      ? [paths.dirname(command)]
      : ["bin", "Scripts"].map((scripts) => paths.join(data, "../..", scripts));
  });
}

function kernelCommand(file: string, machine: Machine): string | undefined {
  try {
    const { language, argv } = JSON.parse(machine.read(file)) as { language: string; argv: unknown[] };
    return language.toLowerCase() === "aner" && typeof argv[0] === "string" ? argv[0] : undefined;
  } catch {
    return undefined; // Jupyter passes over a damaged kernelspec too
  }
}

"""The checks that run on an emulated system, with a kernel that is cross-compiled with the install's own flags."""

import shutil
import zipfile
from pathlib import Path

import zig_compiler
from build_kernel import KERNEL_FOLDER, kernel_extension
from machines.workshop import DEPENDENCIES, GOLDEN_HASHES, ROOT, UV, conda, fresh, need, run, test, wheel

# Wine 8 lacks functions that Python 3.12 calls.
VERSION = "3.11"


def windows() -> None:
    """The golden hashes hold on Windows' Python under Wine, with the kernel that zig builds."""
    need("wine", "wineserver")
    home = conda("win-64", f"python={VERSION}")
    shutil.rmtree(home / "lib", ignore_errors=True)  # Wine would take it for `Lib`.
    site, prefix = _site("windows", "x86_64-pc-windows-msvc"), fresh("wine")
    wine = {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        # This uses Microsoft's C library, which comes with that Python, and stops Wine from fetching Mono and Gecko.
        "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
        "WINEPATH": f"Z:{home};Z:{home}/Library/bin",
        "PYTHONPATH": f"Z:{site}",
    }
    try:
        run("wine", "winecfg", "-v", "win10", cwd=ROOT, **wine)
        libraries = zig_compiler.windows_libraries(home, prefix / "drive_c/windows/system32")
        target = zig_compiler.Target("win-amd64", [home / "include"], libraries)
        zig_compiler.build(kernel_extension(target.platform), site / KERNEL_FOLDER / "_native.pyd", target)
        test(["wine", home / "python.exe"], GOLDEN_HASHES, kernel=True, **wine)
    finally:
        run("wineserver", "--wait", cwd=ROOT, **wine)


def aarch64() -> None:
    """The golden hashes hold on Linux for aarch64 under qemu, with the kernel that gcc builds."""
    need("qemu-aarch64", "aarch64-linux-gnu-gcc")
    home = conda("linux-aarch64", f"python={VERSION}", "sysroot_linux-aarch64")
    site, kernel = _site("aarch64", "aarch64-manylinux_2_28"), kernel_extension("linux-aarch64")
    run(
        *("aarch64-linux-gnu-gcc", "-shared", "-fPIC", *kernel.extra_compile_args),
        *(f"-D{name}={value}" for name, value in kernel.define_macros),
        *(f"-I{folder}" for folder in [*kernel.include_dirs, home / "include" / f"python{VERSION}"]),
        *(*kernel.sources, "-o", site / KERNEL_FOLDER / "_native.abi3.so"),
    )
    python: zig_compiler.Command = "qemu-aarch64", "-L", home / "aarch64-conda-linux-gnu/sysroot", home / "bin/python"
    test(python, GOLDEN_HASHES, PYTHONPATH=str(site))


def _site(name: str, platform: str) -> Path:
    """Return a folder with the library, as yet without a kernel, and its dependencies for another platform."""
    folder = fresh(name)
    options = "--python-platform", platform, "--python-version", VERSION, "--only-binary", ":all:"
    run(*UV, "pip", "install", *options, "--target", folder, *DEPENDENCIES, "pytest")
    with zipfile.ZipFile(wheel(kernel=False)) as archive:
        archive.extractall(folder)
    return folder

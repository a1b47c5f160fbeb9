"""The commands' options and help."""

import argparse
import re
from collections.abc import Callable

from imgsvd import __version__, units
from imgsvd.decomposition.methods import COLORS, COSINE, METHODS, NOISE
from imgsvd.errors import ArgumentError

COMMANDS = {
    "compress": "compress files or folders",
    "decode": "turn an .isvd file into an ordinary format",
    "info": "describe an image, or an .isvd file's header",
    "install-launcher": "add a menu entry, icon and file type (Linux)",
}
_STATUS = "exit status: 0 done, 1 an input failed, 2 wrong usage"
_EXAMPLES = {
    "": """\
  imgsvd photo.jpg                                     open the window
  imgsvd compress photo.jpg --rank 50 -o rank50.png
  imgsvd compress photos --size 200KB -o small
  imgsvd info photo.jpg""",
    "compress": """\
  imgsvd compress photo.jpg -o small.jpg               a small file that looks good
  imgsvd compress photo.jpg --rank 50 -o rank50.png    the picture at rank 50
  imgsvd compress photo.jpg --energy 99.5 -o kept.png  the rank that keeps 99.5 %
  imgsvd compress photo.jpg --size 200KB -o small.jpg  the best JPEG that fits
  imgsvd compress photo.jpg --psnr 38 -o photo.isvd    the smallest file with 38 dB
  imgsvd compress photos --total 20MB --format webp -o small
  imgsvd compress photos --width 320,640 --format avif,webp --update -o web""",
    "decode": "  imgsvd decode photo.isvd -o photo.png",
    "info": "  imgsvd info photo.jpg\n  imgsvd info photo.isvd --json",
    "install-launcher": "  imgsvd install-launcher\n  imgsvd install-launcher --remove",
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="imgsvd",
        usage="imgsvd [IMAGE]\n       imgsvd COMMAND ...",
        description="Image compression by SVD and PCA. Without a command, opens the window.",
        epilog=f"examples:\n{_EXAMPLES['']}\n\n{_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"imgsvd {__version__}")
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", prog="imgsvd", required=True
    )
    compress, decode, info, launcher = (
        commands.add_parser(
            name,
            help=purpose,
            description=units.sentence(purpose),
            epilog=f"examples:\n{_EXAMPLES[name]}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        for name, purpose in COMMANDS.items()
    )

    for command in (compress, decode, info):
        command.register("action", None, _Once)

    add = compress.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="files, folders with their subfolders, or -")
    add("-o", "--output", required=True, metavar="FILE|FOLDER", help="where to write, or -")
    add(
        "--format",
        type=_list_of(str),
        default=[],
        metavar="EXT,...",
        help="into a folder: png, jpg, webp, avif, gif, tif, isvd, hdr, npy, npz",
    )
    add("--look", type=_typed(units.parse_look), help="fair, good, very-good, flawless, or a score")
    add(
        "--total", type=_typed(units.parse_size), metavar="SIZE", help="fit all the results in this"
    )
    add(
        "--resize",
        type=_typed(units.parse_box),
        metavar="PIXELS",
        help="at most 1920, or 1920x1080",
    )
    add(
        "--width",
        type=_list_of(_whole_number),
        default=[],
        metavar="PIXELS,...",
        help="a result of each width, such as 320,640",
    )
    add("--crop", action="store_true", help="fill that box exactly, cutting about the centre")
    add("--no-shrink", dest="shrink", action="store_false", help="keep the dimensions under --size")
    add(
        "--metadata",
        type=str.lower,
        choices=("safe", "all", "none"),
        default="safe",
        help="what to keep",
    )
    add(
        "--max-error",
        type=_typed(units.parse_number),
        metavar="X",
        help="let no value be off by more; 0 asks any format for every value",
    )
    add(
        "--rank",
        type=_list_of(_rank),
        default=[],
        metavar="K,...",
        help="keep this many components of each channel, or those above the noise: noise",
    )
    add("--energy", type=_typed(units.parse_percentage), metavar="PERCENT", help="keep this energy")
    add("--psnr", type=_typed(units.parse_decibels), metavar="DB", help="reach this quality")
    add("--size", type=_typed(units.parse_size), help="fit in this, such as 200KB, 1.5MB, 150KiB")
    add("--method", type=str.lower, choices=(*METHODS, COSINE), help="what is decomposed")
    add("--color", type=str.lower, choices=COLORS, help="the channels' axes")
    add("--quality", type=int, metavar="Q", help="JPEG, WebP, AVIF: 1 to 100 (90 with a rank)")

    add("--update", action="store_true", help="make only what is missing or older than its source")

    decode.add_argument("input", metavar="INPUT.isvd")
    decode.add_argument("-o", "--output", required=True, metavar="FILE", help="where to write")
    info.add_argument("input", metavar="INPUT")
    launcher.add_argument("--remove", action="store_true", help="take them away again")
    for command in (compress, decode):
        command.add_argument("--force", action="store_true", help="replace existing results")
    for command in (compress, decode, info):
        command.add_argument(
            "--frame", type=int, metavar="N", help="only this frame, counted from 0"
        )
        command.add_argument(
            "--frame-axis", type=int, metavar="N", help="the axis that counts an array's frames"
        )
    for command in (compress, info):
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
    return parser


class _Once(argparse.Action):
    """argparse would silently let the last of a repeated option count."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        given = vars(namespace).setdefault("given", set())
        if self.dest in given:
            parser.error(f"{option_string} is given twice")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


def _list_of(parse: Callable[[str], object]) -> Callable[[str], object]:
    return _typed(lambda text: list(dict.fromkeys(parse(each.strip()) for each in text.split(","))))


def _whole_number(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", text):
        raise ArgumentError(f"{text!r} is no whole number of at least 1. A list is 5,20,50.")
    return int(text)


def _rank(text: str) -> int | str:
    return NOISE if text.lower() == NOISE else _whole_number(text)


def _typed(parse: Callable[[str], object]) -> Callable[[str], object]:
    """argparse hides the message of any error but its own."""

    def convert(text: str) -> object:
        try:
            return parse(text)
        except ArgumentError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert

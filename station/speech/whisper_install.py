"""Fetches Whisper's published weights, checks them, and makes the station's model from them."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from station.errors import StationError
from station.speech.whisper_graphs import write_graphs
from station.speech.whisper_network import Network

REPOSITORY = "openai/whisper-base.en"  # on the Hugging Face hub
SHA256 = {
    "tokenizer.json": "5eb60cec1e77aeeb6869a2bb5a8e01a84c3fe5d072d75369343021fe6f5310d0",
    "model.safetensors": "d4dd5542fd6a1d35639e21384238f3bfe6c557c849d392b5905d33ee29e71db5",
}


def install_whisper(folder: Path, source: Path | None = None) -> None:
    """From the hub, or from a `source` folder with the same files. `folder` appears only once it loads."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        fetched, made = source or Path(scratch), Path(scratch, "made")
        for name, checksum in SHA256.items():
            if source is None:
                _download(name, fetched)
            _check(fetched / name, checksum)
        made.mkdir()
        write_graphs(fetched / "model.safetensors", made)
        shutil.copyfile(fetched / "tokenizer.json", made / "tokenizer.json")
        Network(made)
        made.rename(folder)


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(REPOSITORY, name, local_dir=folder, token=False)
    except Exception as error:  # its own errors, its HTTP client's and the disk's share no narrower class
        cause = (str(error.__cause__ or error) or type(error).__name__).splitlines()[0].rstrip(".")
        raise StationError(
            f"could not fetch {REPOSITORY} from the Hugging Face hub: {cause}. "
            f"Elsewhere, save its {' and '.join(SHA256)} to a folder, and give that with --from"
        ) from None


def _check(path: Path, checksum: str) -> None:
    try:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise StationError(f"cannot read {path}: {error.strerror}") from None
    if found != checksum:
        raise StationError(f"{path.name} is damaged, or is not that of {REPOSITORY}: its checksum differs")

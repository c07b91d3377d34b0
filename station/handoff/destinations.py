"""One attempt to hand a message over: into a folder, or to an MLLP receiver. It touches no store."""

import asyncio
import os
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import hl7
import hl7.mllp

from station.errors import StationError
from station.handoff.settings import HandoffSettings
from station.support.files import whole_file
from station.support.text import printable, tidy

LONGEST_ANSWER = 1 << 20  # bytes
LONGEST_REASON = 300


class Outcome(NamedTuple):
    kind: Literal["delivered", "rejected", "unanswered", "unreachable"]
    text: str = ""  # only a rejection's may name a case


def hand_over(settings: HandoffSettings, number: int, message_id: str, message: bytes) -> Outcome:
    """`number` rises from message to message, and orders a folder's files."""
    try:
        if settings.address:
            return asyncio.run(_exchange(settings, message_id, message))
        suffix = "json" if settings.format == "fhir" else "hl7"
        _drop(settings.folder, f"{number:08}-{message_id}.{suffix}", message)
    except StationError as error:
        return Outcome("unreachable", str(error))
    return Outcome("delivered")


def check_destination(settings: HandoffSettings) -> None:
    """Raises the cause if nothing could be handed over now. It sends no message."""

    async def knock() -> None:
        (await _connect(settings))[1].transport.abort()

    if settings.address:
        asyncio.run(knock())
    else:
        _check_folder(settings.folder)


def _check_folder(folder: Path) -> None:
    """It is never made here: that would hide results on the local disk while a share is not mounted."""
    if not os.access(f"{folder}/", os.W_OK | os.X_OK):
        raise StationError(f"the folder {folder} is missing or cannot be written: create or mount it")


def _drop(folder: Path, name: str, message: bytes) -> None:
    _check_folder(folder)
    with whole_file(folder / name) as file:
        file.write(message)
        with suppress(OSError):  # some shares have no modes
            os.fchmod(
                file.fileno(), 0o600 | folder.stat().st_mode & 0o060
            )  # for the program that collects it


def _tls_context(settings: HandoffSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(
            cafile=Path(settings.ca_file).expanduser() if settings.ca_file else None
        )
        if settings.certificate_file:
            context.load_cert_chain(Path(settings.certificate_file).expanduser(), password="")
    except OSError as error:
        raise StationError(
            f"handoff.ca_file or handoff.certificate_file cannot be used: {error.strerror}"
        ) from None
    return context


async def _connect(settings: HandoffSettings) -> tuple[hl7.mllp.HL7StreamReader, hl7.mllp.HL7StreamWriter]:
    assert settings.address
    tls = _tls_context(settings) if settings.tls else None
    try:
        async with asyncio.timeout(settings.answer_within_s):
            return await hl7.mllp.open_hl7_connection(
                *settings.address, ssl=tls, limit=LONGEST_ANSWER, encoding="utf-8", encoding_errors="replace"
            )
    except (OSError, UnicodeError) as error:
        raise StationError(f"{settings.to} cannot be reached: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, OSError) and (error.errno or 0) > 0:
        return os.strerror(error.errno or 0).lower()
    return str(error) or "the connection was closed"


async def _exchange(settings: HandoffSettings, message_id: str, message: bytes) -> Outcome:
    """A connection for each message, so that a late answer is never taken for the next one's."""
    reader, writer = await _connect(settings)
    try:
        async with asyncio.timeout(settings.answer_within_s):
            writer.writeblock(message)
            while not (outcome := _acknowledged(await reader.readmessage(), message_id)):
                pass
            return outcome
    except OSError as error:
        cause = _cause(error)
    except EOFError:
        cause = "the connection was closed"
    except (hl7.HL7Exception, hl7.mllp.InvalidBlockError, ValueError, LookupError, AssertionError):
        cause = "its answer is no HL7 acknowledgement"
    finally:
        writer.close()
    return Outcome("unanswered", f"{settings.to} did not acknowledge: {cause}")


def _acknowledged(answer: hl7.Message, message_id: str) -> Outcome | None:
    """None where it is about another message. A receiver that cannot parse ours refuses it without an id."""
    code, about, reason = (str(each) for each in (*answer.segment("MSA"), "", "", "")[1:4])
    if code in ("AA", "CA") and about == message_id:
        return Outcome("delivered")
    if code in ("AE", "AR", "CE", "CR") and about in (message_id, ""):
        errors = [str(field) for segment in answer if str(segment[0]) == "ERR" for field in segment[1:]]
        return Outcome("rejected", printable(tidy(" ".join([code, reason, *errors])))[:LONGEST_REASON])
    return None

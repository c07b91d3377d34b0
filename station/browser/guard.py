"""What every request passes first: the token, Host and Origin."""

import secrets

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from station.browser.address import HOST, Address
from station.support.processes import log_fault

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",  # a patient's pictures stay out of the browser's cache
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_REFUSAL = "Refused. Open the address that `station view` prints."


class Guard:
    """The page is opened with the token in its query, and finds all else under `/TOKEN/`.

    There is no cookie, because a browser sends a host's cookies to every port of it, whoever listens there.
    """

    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app, self._address = app, address
        self._token = address.token.encode()
        port = "" if address.port == 80 else f":{address.port}"
        self._hosts = {HOST + port, "localhost" + port}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app if self._admits(scope) else self._refusal(scope)
        try:
            await app(scope, receive, send_with_headers)
        except Exception as error:  # Starlette has answered 500; uvicorn would log the text
            log_fault(error)

    def _refusal(self, scope: Scope) -> PlainTextResponse:
        """It answers the challenge of a page that has lost its station: see `address`."""
        headers = {"connection": "close"}
        if challenge := Headers(scope=scope).get("station-challenge"):
            headers |= {"station-run": self._address.run, "station-proof": self._address.proof(challenge)}
        return PlainTextResponse(_REFUSAL, 403, headers)

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host, first_part = headers.get("host"), scope["path"][1:].partition("/")[0]
        token = QueryParams(scope["query_string"]).get("token", "") if scope["path"] == "/" else first_part
        return (
            secrets.compare_digest(token.encode(errors="replace"), self._token)
            and host in self._hosts
            and headers.get("origin") in (None, f"http://{host}")
        )

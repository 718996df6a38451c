"""Behind a reverse proxy, a request's address and scheme are those that the proxy saw."""

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware


def forwarded(hops: int) -> Middleware:
    """Believe only what our own proxies added, which is the end of each header."""

    @web.middleware
    async def as_the_proxy_saw_it(request: web.Request, handler: Handler) -> web.StreamResponse:
        def told(header: str) -> str | None:
            entries = ",".join(request.headers.getall(header, ())).split(",")
            return entries[-min(hops, len(entries))].strip() or None

        scheme = told("X-Forwarded-Proto")
        return await handler(
            request.clone(
                remote=told("X-Forwarded-For") or request.remote or "",
                scheme=scheme if scheme in ("http", "https") else request.scheme,
            )
        )

    return as_the_proxy_saw_it
